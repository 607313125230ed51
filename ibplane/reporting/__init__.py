"""Plots, tables and the HTML report. Nothing is estimated here."""

from ibplane.reporting import _wording as wording
from ibplane.reporting._outputs import write_outputs, write_overview
from ibplane.reporting._seeds import folder_name as folder_name
from ibplane.reporting._summary import overview, summary
from ibplane.reporting.figures import _styles as styles
from ibplane.reporting.figures._genco import plot_combined_mutuality, plot_confusion, plot_mutuality
from ibplane.reporting.figures._labels import Labels as Labels
from ibplane.reporting.figures._layout import grid_sheet as grid_sheet
from ibplane.reporting.figures._lettering import Lettering as Lettering
from ibplane.reporting.figures._plots import plot_plane, plot_planes, save_plane
from ibplane.reporting.figures._printing import render as render
from ibplane.reporting.tables._table import Table as Table

__all__ = [
    "overview",
    "plot_combined_mutuality",
    "plot_confusion",
    "plot_mutuality",
    "plot_plane",
    "plot_planes",
    "save_plane",
    "summary",
    "write_outputs",
    "write_overview",
]
