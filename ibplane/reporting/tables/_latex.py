"""Cells as one LaTeX tabular, which needs no package and sets itself small enough to fit its line."""

import re
from collections.abc import Iterable

from ibplane.reporting.tables._cells import Bold, Maths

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
        "†": r"$^\dagger$",
        "²": r"$^2$",
        "∞": r"$\infty$",
    }
)
_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))
_OTHER_FONT = "% Some text is not Latin: use xelatex or lualatex, with a font such as Noto Sans CJK."

_LONGEST_CELL = 36  # characters; a longer cell is wrapped

# Only TeX knows the font and the width of the line, so it tries each way to save room until the table fits.
_OPENING = r"\def\ibtable{%"
_FITTING = r"""}\def\ibtry#1{\ifdim\wd0>\linewidth#1\sbox0{\ibtable}\fi}\sbox0{\ibtable}%
\ibtry{\tabcolsep=3pt}\ibtry{\small}\ibtry{\footnotesize}FOLD\ibtry{\scriptsize\tabcolsep=2pt}%
\ibtry{\ifdefined\resizebox\else\tiny\tabcolsep=1pt\fi}%
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\ibtable}}\fi\fi
\noindent\usebox0}
"""
# One of those ways sets each deviation under its mean.
_UNFOLDED = r"""\def\ibcell#1{#1}%
\def\ibfold#1 #2 #3\relax{\vtop{\ialign{\hfil##\cr#1\strut\cr\scriptsize#2#3\cr}\kern3pt}}%"""
_FOLD = r"\ibtry{\def\ibcell#1{\ibfold#1\relax}}"
_WITH_DEVIATION = re.compile(r"[\d.]+ ± .*")


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))


def _cell(text: str) -> str:
    if isinstance(text, Bold):
        return rf"\textbf{{{_cell(str(text))}}}"
    if isinstance(text, Maths):
        parts = re.split(r"(\$[^$]+\$)", text)  # every second part is a formula
        return "".join(part if place % 2 else escaped(part) for place, part in enumerate(parts))
    if _WITH_DEVIATION.fullmatch(text):
        return rf"\ibcell{{{escaped(text)}}}"
    if len(text) <= _LONGEST_CELL:
        return escaped(text)
    words = (r"\allowbreak{}".join(map(escaped, re.findall(".{1,12}", word))) for word in text.split(" "))
    return rf"\parbox[t]{{0.45\linewidth}}{{\raggedright {' '.join(words)}\strut}}"


def tabular(cells: list[list[str]], numeric: list[bool], notes: Iterable[str]) -> str:
    """It takes the rules of booktabs if that is loaded, and with graphicx it can shrink without limit."""
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in cells)
    rows = "\n".join([head, r"\midrule", *body])
    folds = r"\ibcell" in rows
    lines = [f"% {note}" for note in notes]
    if max(rows) >= "\u0180":
        lines.append(_OTHER_FONT)
    lines.append(f"{{{_RULES}%")
    if folds:
        lines.append(_UNFOLDED)
    columns = "".join("r" if right else "l" for right in numeric)
    lines += [_OPENING, rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", r"\toprule", rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}%", _FITTING.replace("FOLD", _FOLD if folds else "")])
