"""Figures to bytes."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from ibplane.reporting.figures._labels import Labels
from ibplane.reporting.figures._lettering import needs_postscript_font
from ibplane.reporting.figures._styles import house_style, setting

# Without dates, the same figure gives the same bytes.
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},  # half the time of the default, for a tenth more bytes
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


@contextmanager
def _without_type_3(figure: Figure) -> Iterator[None]:
    """TrueType fonts are embedded as they are. Matplotlib cannot do so with others, which become outlines."""
    outlined = [text for text in figure.findobj(Text) if needs_postscript_font(text)]
    earlier = [text.get_path_effects() for text in outlined]
    try:
        for text in outlined:
            text.set_path_effects(text.get_path_effects() or [patheffects.Normal()])
        # Matplotlib 3.11 sizes a PDF's subsets of a font by the setting for PostScript.
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            yield
    finally:
        for text, effects in zip(outlined, earlier, strict=True):
            text.set_path_effects(effects)


class PrintFigure(Figure):
    """A figure whose PDF holds no Type 3 font, since journals refuse those."""

    caption = ""  # what its marks mean

    def savefig(self, fname: Any, **options: Any) -> None:
        if hasattr(fname, "savefig"):  # PdfPages embeds its fonts when it closes, by the settings of then
            return super().savefig(fname, **options)
        with _without_type_3(self):
            return super().savefig(fname, **options)


def pyplot_figure(**options: Any) -> Any:
    """A figure that `plt.show()` and notebooks know of."""
    import matplotlib.pyplot as plt

    return plt.figure(**options, dpi=setting("figure.dpi", 150), FigureClass=PrintFigure)


def root_figure(ax: Axes) -> Figure:
    return ax.figure.figure


def render(figure: Figure, formats: Iterable[str], dpi: int = 300) -> dict[str, bytes]:
    """The figure in each of the formats "png", "pdf" and "svg". Its layout is worked out once and stays."""
    rendered = {}
    for text in figure.findobj(Text):
        text.set_wrap(False)  # ours are wrapped already, and each format would measure them word by word
        if hasattr(text, "set_fontfeatures"):  # from matplotlib 3.11, where a ligature embeds its font twice
            text.set_fontfeatures(["-liga"])
    with house_style():
        if (engine := figure.get_layout_engine()) is not None:
            figure.set_dpi(dpi)  # text is a little narrower on a coarser grid of pixels
            engine.execute(figure)
            figure.set_layout_engine(None)
            for labels in figure.findobj(Labels):  # or their places would depend on which format came first
                labels.draw(RendererAgg(1, 1, dpi))
        for kind in formats:
            file = io.BytesIO()
            with _without_type_3(figure) if kind == "pdf" else nullcontext():
                figure.savefig(file, format=kind, dpi=dpi, **_OPTIONS[kind])
            rendered[kind] = file.getvalue()
    return rendered


def figure_format(path: str | PathLike[str]) -> str:
    if (kind := Path(path).suffix.lower().removeprefix(".")) not in _OPTIONS:
        raise ValueError(f"cannot tell a figure's format from the name {path}; end it in .png, .pdf or .svg")
    return kind
