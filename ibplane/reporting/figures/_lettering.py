"""Text in a figure: literal unless its author asks for maths, in fonts that have it, and wrapped to fit."""

import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from ibplane.reporting._wording import one_line
from ibplane.reporting.figures._pens import Style
from ibplane.reporting.figures._styles import FONT_SIZE, setting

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
_MATH_FONTS = {  # for each family that comes with matplotlib, the maths that matches it
    "DejaVu Sans": "dejavusans",
    "DejaVu Serif": "dejavuserif",
    "STIXGeneral": "stix",
    "cmr10": "cm",
}


def _font(family: str) -> Any:
    return font_manager.get_font(font_manager.findfont(FontProperties(family=[family], weight="normal")))


def _suppliers(families: Iterable[str], symbols: set[str]) -> tuple[list[str], set[str]]:
    """The families that draw the symbols, each by the first that has it, and the symbols that none has."""
    used = []
    for family in families:
        if not symbols:
            break
        font = _font(family)
        if found := {symbol for symbol in symbols if font.get_char_index(ord(symbol))}:
            used.append(family)
            symbols = symbols - found
    return used, symbols


def needs_postscript_font(text: Text) -> bool:
    """Whether a character of it comes from a font with PostScript outlines, which has `maxp` version 0.5."""
    symbols = set(text.get_text() or "0") - {"\n"}  # a tick gets its number only when it is drawn
    used, _ = _suppliers(text.get_fontfamily(), symbols)
    return any(_font(family).get_sfnt_table("maxp")["version"][0] == 0 for family in used)


def _fallback_families() -> Iterator[str]:
    yield _SPARE_FAMILY
    regular = {
        entry.name
        for entry in font_manager.fontManager.ttflist
        if entry.style == "normal" and entry.weight in (400, "normal") and Path(entry.fname).is_file()
    }
    yield from (name for name in _CJK_FAMILIES if name in regular)
    yield from sorted(name for name in regular if not name.startswith(("Last Resort", ".")))


class Lettering:
    """The fonts of one figure: the chosen ones, then others for the symbols of `texts` that those lack.

    What the author has `given` is never shortened, and with `math` it is typeset between dollar signs.
    """

    def __init__(
        self,
        texts: Iterable[object],
        font: str | None = None,
        size: float | None = None,
        given: Iterable[str] = (),
        *,
        math: bool = False,
    ) -> None:
        self._given = [line for text in given for line in text.split("\n") if line]
        self._maths = [text for text in self._given if math and "$" in text]
        chosen = [font] if font else rcParams["font.family"]
        symbols = set(_OUR_SYMBOLS).union(*map(one_line, [*texts, *self._given]))
        used, missing = _suppliers(chain(chosen, _fallback_families()), symbols)
        self._families = list(dict.fromkeys([*chosen, *used]))
        self._math_font = setting("mathtext.fontset", _MATH_FONTS.get(_font(chosen[0]).family_name))
        self._exact_size, self.size = size, size or setting("font.size", FONT_SIZE)
        self._unit_font = FontProperties(
            family=self._families, size=1, math_fontfamily=self._math_font or "stix"
        )
        self._widths: dict[str, float] = {}  # of single lines, in that font
        self._boxes = dict.fromkeys(map(ord, missing), "□")
        for text in self._maths:
            try:
                self.width(text)
            except ValueError:
                raise ValueError(f"cannot typeset {text}; give maths that matplotlib knows") from None
        if missing:
            warnings.warn(
                f"No installed font has {' '.join(sorted(missing)[:5])}, so the figure shows □ instead. "
                "Install Noto Sans CJK (fonts-noto-cjk) for Chinese, Japanese and Korean, or the Noto font "
                "of the script; then delete fontlist-*.json in matplotlib's cache folder.",
                stacklevel=2,
            )

    def size_of(self, role: str) -> float:
        """In points. `role` is a key of `rcParams`, such as "axes.titlesize"."""
        return self._exact_size or FontProperties(size=setting(role, self.size)).get_size_in_points()

    def _is_math(self, text: str) -> bool:
        return any("".join(one.split()) in "".join(text.split()) for one in self._maths)

    def with_italics(self, label: str) -> str:
        """One of our own labels, with its quantities as maths if the font has maths to match."""
        if self._math_font is not None:
            label = re.sub(r"I\([XY];T\)", r"$\g<0>$", label)
            self._maths.append(label)
        return label

    def style(self, text: str = "", role: str = "font.size") -> Style:
        """Keyword arguments for a text."""
        return {
            "fontfamily": self._families,
            "fontsize": self.size_of(role),
            "math_fontfamily": self._math_font or "stix",
            "parse_math": self._is_math(text),
            "usetex": False,
        }

    def frame(self, ax: Axes) -> None:
        """A thin frame, with its ticks in these fonts."""
        for axis in ax.xaxis, ax.yaxis:
            tick = f"{axis.axis_name}tick"
            axis.set_tick_params(
                labelsize=self.size_of(f"{tick}.labelsize"),
                labelfontfamily=self._families,
                length=setting(f"{tick}.major.size", 2.5),
                width=setting(f"{tick}.major.width", 0.6),
                pad=setting(f"{tick}.major.pad", 2),
            )
        ax.spines[:].set_linewidth(setting("axes.linewidth", 0.6))

    def colour_bar(self, axes: list[Axes], shades: Any, title: str, ticks: dict[Any, str]) -> None:
        """Beside the axes, with a label at each of the values in `ticks`."""
        beside = axes if len(axes) > 1 else axes[0]
        bar = axes[0].figure.colorbar(shades, ax=beside, fraction=0.05, pad=0.03 / len(axes), aspect=25)
        bar.set_ticks(list(ticks), labels=list(ticks.values()))
        bar.minorticks_off()
        bar.set_label(title, labelpad=1, **self.style(role="axes.labelsize"))
        self.frame(bar.ax)

    def width(self, text: str, role: str = "font.size") -> float:
        """Of the longest line, in points."""
        lines = text.translate(self._boxes).split("\n")
        for line in set(lines) - self._widths.keys():
            is_math = "$" in line and self._is_math(text)
            self._widths[line] = text_to_path.get_text_width_height_descent(line, self._unit_font, is_math)[0]
        return self.size_of(role) * max(self._widths[line] for line in lines)

    def fit(self, text: object, room: float, role: str = "font.size") -> str:
        """One line of at most `room` points. The middle goes, since names often differ at their ends."""
        whole = one_line(text).translate(self._boxes)
        shown, kept = whole, min(len(whole), _LONGEST + 1)
        while kept > 4 and (width := self.width(shown[: _LONGEST + 1], role)) > room:
            kept = max(min(kept - 1, int(kept * room / width)), 4)
            shown = f"{whole[: kept - kept // 2]}…{whole[-(kept // 2) :]}"
        return shown

    def wrap(self, text: str, room: float, role: str = "font.size") -> str:
        """Lines of at most `room` points. Only a name from the data that would fill many is cut."""
        return "\n".join(self._wrapped(line, room, role) for line in text.split("\n"))

    def _wrapped(self, line: str, room: float, role: str) -> str:
        is_math = self._is_math(line)
        if is_math or any(one in line for one in self._given):
            shown = one_line(line).translate(self._boxes)
        else:
            shown = self.fit(line, (_MOST_LINES - 0.5) * room, role)
        # A line must not break inside a formula, so its spaces are hidden meanwhile.
        whole = re.sub(r"\$.*?\$", lambda found: found[0].replace(" ", "\0"), shown) if is_math else shown
        length = len(whole)
        while length > 4 and (width := self.width(shown, role)) > room:
            length = max(min(length - 1, int(max(map(len, shown.split("\n"))) * room / width) + 1), 4)
            shown = textwrap.fill(whole, length, break_long_words=not is_math, break_on_hyphens=not is_math)
            shown = shown.replace("\0", " ")
        return shown
