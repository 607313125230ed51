"""Weka's ARFF files."""

import re
from collections.abc import Iterator

from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import LABEL_NAMES, is_named
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable
from ibplane.datasets._words import counted

NAMES: tuple[str, ...] = ("arff",)

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_COMMENT = re.compile(rf"(?m)({_QUOTED})|(?:^|[ \t]+)%.*")
_TYPE = re.compile(rf"(?im)^( *@attribute +(?:{_QUOTED}|\S+) +)(date|integer|real|numeric)\b.*")
_WEIGHT = re.compile(r"(?m),[ \t]*\{[ \t]*[\d.]+[ \t]*\}[ \t]*$")


def recognises(text: Text, suffix: str) -> bool:
    start = text.read(100_000)
    return (
        bool(re.match(r"(\s*%[^\r\n]*)*+\s*@relation\s", start, re.IGNORECASE))
        and "@attribute" in start.lower()
    )


def read(text: Text, suffix: str, options: Options) -> Iterator[RawTable]:
    import arff

    content = re.sub(r"\r\n?", "\n", text.read())
    header, mark, data = [*re.split(r"(?im)^(\s*@data\b)", content, maxsplit=1), "", ""][:3]
    # The library wants a space after each keyword, cuts an integer's fraction off, and knows no dates,
    # ranges, weights or comments at the end of a line.
    header = _TYPE.sub(
        lambda match: match[1] + ("string" if match[2].lower() == "date" else "numeric"),
        _bare(header).replace("\t", " "),
    )
    data, weighted = _WEIGHT.subn("", _bare(data))
    if "," not in re.sub(_QUOTED, "", data) and "{" not in data:  # Tabs or spaces may part the values.
        data = re.sub(rf"({_QUOTED})|(?<=\S)[ \t]+(?=\S)", lambda match: match[1] or ",", data)
    try:
        loaded = arff.loads(header + mark + data)
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"the ARFF file is broken ({str(error)[:120]}); mend it") from None
    names, rows = [name for name, _ in loaded["attributes"]], loaded["data"]
    # By Weka's convention the label is the last attribute.
    nominal = [name for name, kind in loaded["attributes"] if isinstance(kind, list)]
    last = names[-1] in nominal or all(kind == "NUMERIC" for _, kind in loaded["attributes"])
    plain = any(is_named(name, LABEL_NAMES) for name in nominal or names)
    yield RawTable(
        names=names,
        rows=rows,
        numbers=range(1, len(rows) + 1),
        unit="row",
        stated={"label_column": names[-1]} if last and not plain else {},
        categorical=set(nominal),
        notes=["ARFF"],
        warnings=[f"the weights of {counted(weighted, 'row')} are not used; each row counts once"]
        * bool(weighted),
    )


def _bare(lines: str) -> str:
    """Without the comments that follow a value."""
    return _COMMENT.sub(lambda match: match[1] or "", lines) if "%" in lines else lines
