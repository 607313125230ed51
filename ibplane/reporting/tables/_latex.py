"""Cells as LaTeX that needs no package and fits the width of an article. Lengths are in points."""

import re
from collections.abc import Collection, Sequence

from ibplane.reporting.tables._layout import Lines, column_blocks

_ESCAPES = str.maketrans(
    {
        **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
        **{symbol: "{" + symbol + "}" for symbol in "[]*"},  # or they would be read as part of \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "␣": r"\textvisiblespace{}",
        "±": r"$\pm$",
        "∞": r"$\infty$",
    }
)
_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))
_OTHER_FONT = "% Some text is not Latin: use xelatex or lualatex, with a font such as Noto Sans CJK."

_ROOM = 330  # the text of the class `article` is 345 wide, less a paragraph's indent
_NARROW_ROOM = 218  # with the option `twocolumn`, its columns are 229.5 wide
_BOLD = 1.15  # times the width of plain type
_WIDEST_CELL = 175  # at 10 points, so that two fit side by side in a block; a wider cell is wrapped
_PADDING = 3  # on each side of a column, in a table that is set smaller
_USUAL_PADDING = 6
# The width of each size of Computer Modern, as a share of its width at 10 points.
_SIZES = {"small": 0.925, "footnotesize": 0.85, "scriptsize": 0.8}
_BLOCK_SIZE = "footnotesize"  # of a table that is too wide in any size, and so is cut into blocks


def _width(text: str) -> float:
    """At 10 points, rounded up from the widths of Computer Modern's narrow, middling and wide characters."""
    narrow, middling = (
        len(re.findall(kind, text)) for kind in (r"[ijlfrst.,:;()! -]", r"[0-9a-eghknopquvx-z]")
    )
    return 3.6 * narrow + 5.3 * middling + 9 * (len(text) - narrow - middling)


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))


def _cell(text: str, scale: float, widest: float) -> str:
    if _width(text) <= widest:
        return _escaped(text)
    pieces = ([word] if _width(word) <= widest else re.findall(".{1,8}", word) for word in text.split(" "))
    words = (r"\allowbreak{}".join(map(_escaped, word)) for word in pieces)
    return rf"\parbox[t]{{{scale * widest:.0f}pt}}{{\raggedright {' '.join(words)}\strut}}"


def _layout(widths: Sequence[float], keys: int, room: float) -> tuple[str | None, list[list[int]]]:
    """The largest size of type that fits (None for the document's own), and the blocks of columns."""
    whole = [list(range(len(widths)))]
    if sum(widths) + 2 * _USUAL_PADDING * len(widths) <= room:
        return None, whole
    for size, scale in _SIZES.items():
        if scale * sum(widths) + 2 * _PADDING * len(widths) <= room:
            return size, whole
    padded = [_SIZES[_BLOCK_SIZE] * width + 2 * _PADDING for width in widths]
    return _BLOCK_SIZE, column_blocks(padded, keys, room - sum(padded[:keys]))


def tabulars(
    cells: list[list[str]],
    numeric: list[bool],
    notes: Sequence[str],
    keys: int,
    bold: Collection[tuple[int, int]] = (),
    *,
    narrow: bool = False,
) -> list[Lines]:
    """One tabular for each block of columns. They take the rules of booktabs where that is loaded."""
    room = _NARROW_ROOM if narrow else _ROOM
    widest = _WIDEST_CELL * room / _ROOM
    widths = [min(max(map(_width, column)), widest) for column in zip(*cells, strict=True)]
    for row, column in bold:
        widths[column] = max(widths[column], _BOLD * _width(cells[row + 1][column]))
    size, blocks = _layout(widths, keys, room)
    typeset = [[_cell(text, _SIZES.get(size or "", 1), widest) for text in row] for row in cells]
    for row, column in bold:
        typeset[row + 1][column] = rf"\textbf{{{typeset[row + 1][column]}}}"
    latin = max(_escaped(" " + "".join(map("".join, cells)))) < "\u0180"
    opening = [*(f"% {note}" for note in notes), *([] if latin else [_OTHER_FONT]), _RULES + "%"]
    if size:
        opening.append(rf"{{\{size}\setlength{{\tabcolsep}}{{{_PADDING}pt}}%")
    parts = []
    for block in blocks:
        head, *body = (" & ".join(row[at] for at in block) + " \\\\\n" for row in typeset)
        columns = "".join("r" if numeric[at] else "l" for at in block)
        start = [*opening, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head + r"\midrule"]
        end = "}" if size and block is blocks[-1] else ""
        parts.append(Lines("\n".join(start) + "\n", body, f"\\bottomrule\n\\end{{tabular}}{end}\n"))
        opening = [r"\par\medskip"]
    return parts
