"""Figures to bytes."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from ibplane.reporting.figures._labels import Labels
from ibplane.reporting.figures._lettering import needs_postscript_font
from ibplane.reporting.figures._styles import setting

_DPI = 300
# Without dates, the same figure gives the same bytes.
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},  # half the time of the default, for a tenth more bytes
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


class PrintFigure(Figure):
    """A figure whose PDF holds no Type 3 font, since journals refuse those."""

    caption = ""  # what its marks mean

    def savefig(self, fname: Any, **options: Any) -> None:
        # PdfPages embeds its fonts when it closes, by the settings of then.
        if hasattr(fname, "savefig") or options.get("format") in ("png", "svg"):
            return super().savefig(fname, **options)
        # TrueType fonts are embedded as they are. Matplotlib cannot do so with others, which become outlines.
        for text in filter(needs_postscript_font, self.findobj(Text)):
            text.set_path_effects(text.get_path_effects() or [patheffects.Normal()])
        # Matplotlib 3.11 sizes a PDF's subsets of a font by the setting for PostScript.
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            return super().savefig(fname, **options)

    def lay_out(self) -> None:
        """Work out the layout once and keep it, for all the formats that `render` then gives."""
        for text in self.findobj(Text):
            text.set_wrap(False)  # ours are wrapped already, and each format would measure them word by word
            if hasattr(
                text, "set_fontfeatures"
            ):  # from matplotlib 3.11, where a ligature embeds a font twice
                text.set_fontfeatures(["-liga"])
        canvas = FigureCanvasAgg(self)  # the PNG then uses the sizes of text that are measured here
        self.set_dpi(_DPI)
        if (engine := self.get_layout_engine()) is not None:
            engine.execute(self)
            self.set_layout_engine(None)
        for labels in self.findobj(Labels):
            labels.draw(canvas.get_renderer())
            labels.remove()  # its texts stay where it put them

    def render(self, kind: str) -> bytes:
        """As "png", "pdf" or "svg"."""
        file = io.BytesIO()
        self.savefig(file, format=kind, dpi=_DPI, **_OPTIONS[kind])
        return file.getvalue()


def pyplot_figure(**options: Any) -> Any:
    """A figure that `plt.show()` and notebooks know of."""
    import matplotlib.pyplot as plt

    return plt.figure(**options, dpi=setting("figure.dpi", 150), FigureClass=PrintFigure)


def root_figure(ax: Axes) -> Figure:
    return ax.figure.figure


def figure_format(path: str | PathLike[str]) -> str:
    if (kind := Path(path).suffix.lower().removeprefix(".")) not in _OPTIONS:
        raise ValueError(f"cannot tell a figure's format from the name {path}; end it in .png, .pdf or .svg")
    return kind
