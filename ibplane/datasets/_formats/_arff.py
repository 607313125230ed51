"""Weka's ARFF files."""

import re
from collections.abc import Iterator

from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import LABEL_NAMES, is_named
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable

NAMES: tuple[str, ...] = ("arff",)

# An attribute's name and its declared type. Dates and whole numbers are typed by content, as in any file.
_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|\S+)\s+(?:(date)\b.*|(integer)\b.*|(.*))""")


def recognises(text: Text, suffix: str) -> bool:
    start = text.read(100_000)
    return (
        bool(re.match(r"(\s*%[^\r\n]*)*+\s*@relation\s", start, re.IGNORECASE))
        and "@attribute" in start.lower()
    )


def read(text: Text, suffix: str, options: Options) -> Iterator[RawTable]:
    import arff

    content = _ATTRIBUTE.sub(_declaration, re.sub(r"\r\n?", "\n", text.read()))
    try:
        loaded = arff.loads(content)
    except (arff.ArffException, ValueError) as error:
        raise ValueError(
            f"the ARFF file is broken ({str(error)[:120]}); mend it, or save it as CSV"
        ) from None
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
    )


def _declaration(found: re.Match[str]) -> str:
    name, date, integer, other = found.groups()
    return f"@attribute {name} {'string' if date else 'numeric' if integer else other}"
