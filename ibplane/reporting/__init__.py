"""Plots, tables and the HTML report. Nothing is estimated here."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ibplane.reporting import _layers as _layers, _wording as wording
from ibplane.reporting._outputs import folder_name as folder_name, write_outputs, write_overview
from ibplane.reporting._page import Page as Page, present as present
from ibplane.reporting._saved import result_files as result_files
from ibplane.reporting._text import (
    first_screen as first_screen,
    prompt_text as prompt_text,
    summary,
    whole_page as whole_page,
)
from ibplane.reporting.figures import _chart as charts, _pens as pens
from ibplane.reporting.page._report import notebook_html as notebook_html
from ibplane.reporting.planes._overview import overview, overview_page as overview_page
from ibplane.reporting.search import _presenter as _presenter
from ibplane.reporting.tables._score_table import score_table
from ibplane.reporting.tables._table import Table

if TYPE_CHECKING:
    from ibplane.reporting.figures import _styles as styles
    from ibplane.reporting.figures._genco import plot_combined_mutuality, plot_confusion, plot_mutuality
    from ibplane.reporting.figures._lettering import Lettering as Lettering
    from ibplane.reporting.figures._plots import (
        plane_files as plane_files,
        plot_plane,
        plot_planes,
        print_figure as print_figure,
        save_plane,
    )
    from ibplane.reporting.figures._printing import PrintFigure as PrintFigure

__all__ = [
    "Table",
    "overview",
    "plot_combined_mutuality",
    "plot_confusion",
    "plot_mutuality",
    "plot_plane",
    "plot_planes",
    "save_plane",
    "score_table",
    "summary",
    "write_outputs",
    "write_overview",
]

# The modules of `figures` that hold these names load matplotlib, which printing a result does not need.
_DRAWN = {
    "Lettering": "_lettering:Lettering",
    "PrintFigure": "_printing:PrintFigure",
    "plane_files": "_plots:plane_files",
    "plot_combined_mutuality": "_genco:plot_combined_mutuality",
    "plot_confusion": "_genco:plot_confusion",
    "plot_mutuality": "_genco:plot_mutuality",
    "plot_plane": "_plots:plot_plane",
    "plot_planes": "_plots:plot_planes",
    "print_figure": "_plots:print_figure",
    "save_plane": "_plots:save_plane",
    "styles": "_styles:",
}


def __getattr__(name: str) -> Any:
    if name in _DRAWN:
        return resolve_name(f"ibplane.reporting.figures.{_DRAWN[name]}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
