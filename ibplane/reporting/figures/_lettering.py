"""The user's text in a figure: never parsed as maths, in fonts that have its characters, wrapped to fit."""

import functools
import textwrap
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from ibplane.reporting._wording import one_line
from ibplane.reporting.figures._styles import SMALL

_SPARE_FAMILY = "DejaVu Sans"  # comes with matplotlib
_OUR_SYMBOLS = "₂±∞…□"
# Those with TrueType outlines come first, as a PDF can embed them as they are.
_CJK_FAMILIES = (
    "Microsoft YaHei",
    "Arial Unicode MS",
    "Droid Sans Fallback",
    "Noto Sans CJK SC",
    "PingFang SC",
)
_LONGEST = 400  # characters; no label has room for more
_MOST_LINES = 4


def _font(family: str) -> Any:
    return font_manager.get_font(font_manager.findfont(FontProperties(family=[family], weight="normal")))


def _lacked(font: Any, symbols: Iterable[str]) -> set[str]:
    return {symbol for symbol in symbols if not font.get_char_index(ord(symbol))}


def needs_postscript_font(text: Text) -> bool:
    """Whether a character of it comes from a font with PostScript outlines, which has `maxp` version 0.5."""
    symbols = set(text.get_text()) - {"\n"}
    for font in map(_font, text.get_fontfamily() if symbols else ()):
        if (lacked := _lacked(font, symbols)) != symbols and not font.get_sfnt_table("maxp")["version"][0]:
            return True
        if not (symbols := lacked):
            break
    return False


def _fallback_families() -> list[str]:
    regular = {
        entry.name
        for entry in font_manager.fontManager.ttflist
        if entry.style == "normal" and entry.weight in (400, "normal") and Path(entry.fname).is_file()
    }
    others = sorted(name for name in regular if not name.startswith(("Last Resort", ".")))
    return [_SPARE_FAMILY, *(name for name in _CJK_FAMILIES if name in regular), *others]


@functools.lru_cache(maxsize=64)
def _fallbacks_for(missing: frozenset[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """The families that between them have the symbols, and the symbols that none has."""
    families = []
    for family in _fallback_families() if missing else ():
        if (lacked := frozenset(_lacked(_font(family), missing))) != missing:
            families.append(family)
            if not (missing := lacked):
                break
    return tuple(families), missing


class Lettering:
    """The fonts of one figure: those of matplotlib's settings, then others for the symbols that they lack."""

    def __init__(self, texts: Iterable[object]) -> None:
        symbols = set(_OUR_SYMBOLS).union(*map(one_line, texts))
        for family in rcParams["font.family"]:
            symbols = _lacked(_font(family), symbols)
        fallbacks, missing = _fallbacks_for(frozenset(symbols))
        self.families = (*rcParams["font.family"], *fallbacks)
        self._widths: dict[str, float] = {}  # of single lines, at one point
        self._boxes = dict.fromkeys(map(ord, missing), "□")
        if missing:
            warnings.warn(
                f"No installed font has {' '.join(sorted(missing)[:5])}, so the figure shows □ instead. "
                "Install Noto Sans CJK (fonts-noto-cjk) for Chinese, Japanese and Korean, or the Noto font "
                "of the script; then delete fontlist-*.json in matplotlib's cache folder.",
                stacklevel=2,
            )

    def font(self, size: float = SMALL) -> FontProperties:
        return FontProperties(family=list(self.families), size=size, weight="normal", style="normal")

    def style(self, size: float = SMALL) -> dict[str, Any]:
        """Keyword arguments for any text."""
        return {"fontproperties": self.font(size), "parse_math": False, "usetex": False}

    def width(self, text: str, size: float = SMALL) -> float:
        """Of the longest line, in points."""
        lines = text.translate(self._boxes).split("\n")
        for line in set(lines) - self._widths.keys():
            self._widths[line] = text_to_path.get_text_width_height_descent(line, self.font(1), False)[0]
        return size * max(self._widths[line] for line in lines)

    def fit(self, text: object, room: float, size: float = SMALL) -> str:
        """One line of at most `room` points. The middle goes, since names often differ at their ends."""
        whole = one_line(text).translate(self._boxes)
        shown, kept = whole, min(len(whole), _LONGEST + 1)
        while kept > 4 and (width := self.width(shown[: _LONGEST + 1], size)) > room:
            kept = max(min(kept - 1, int(kept * room / width)), 4)
            shown = f"{whole[: kept - kept // 2]}…{whole[-(kept // 2) :]}"
        return shown

    def wrap(self, text: object, room: float, size: float = SMALL) -> str:
        """Lines of at most `room` points. Only a text that would fill more than a few is cut."""
        whole = self.fit(text, (_MOST_LINES - 0.5) * room, size)
        shown, length = whole, len(whole)
        while length > 4 and (width := self.width(shown, size)) > room:
            length = max(min(length - 1, int(max(map(len, shown.split("\n"))) * room / width) + 1), 4)
            shown = textwrap.fill(whole, length)
        return shown
