"""Cells as one LaTeX tabular, which needs no package and sets itself small enough to fit its line."""

import re
from collections.abc import Collection, Sequence

from ibplane.reporting.tables._layout import Lines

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


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))


def _cell(text: str, maths: Collection[str]) -> str:
    if text in maths:
        parts = re.split(r"(\$[^$]+\$)", text)  # every second part is a formula
        return "".join(part if place % 2 else _escaped(part) for place, part in enumerate(parts))
    if _WITH_DEVIATION.fullmatch(text):
        return rf"\ibcell{{{_escaped(text)}}}"
    if len(text) <= _LONGEST_CELL:
        return _escaped(text)
    words = (r"\allowbreak{}".join(map(_escaped, re.findall(".{1,12}", word))) for word in text.split(" "))
    return rf"\parbox[t]{{0.45\linewidth}}{{\raggedright {' '.join(words)}\strut}}"


def tabular(
    cells: list[list[str]],
    numeric: list[bool],
    notes: Sequence[str],
    bold: Collection[tuple[int, int]] = (),
    maths: Collection[str] = (),
) -> Lines:
    """It takes the rules of booktabs if that is loaded, and with graphicx it can shrink without limit.

    In the cells that are among `maths`, what stands between dollar signs is left to TeX.
    """
    typeset = [[_cell(text, maths) for text in row] for row in cells]
    for row, column in bold:
        typeset[row + 1][column] = rf"\textbf{{{typeset[row + 1][column]}}}"
    head, *body = (" & ".join(row) + " \\\\\n" for row in typeset)
    folds = any(r"\ibcell" in row for row in [head, *body])
    comments = [f"% {note}" for note in notes]
    if max("".join([head, *body])) >= "\u0180":
        comments.append(_OTHER_FONT)
    columns = "".join("r" if right else "l" for right in numeric)
    start = [*comments, f"{{{_RULES}%", *([_UNFOLDED] if folds else []), _OPENING]
    start += [rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", r"\toprule", head + "\\midrule\n"]
    end = "\\bottomrule\n\\end{tabular}%\n" + _FITTING.replace("FOLD", _FOLD if folds else "")
    return Lines("\n".join(start), body, end)
