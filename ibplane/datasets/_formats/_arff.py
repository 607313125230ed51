"""Weka's ARFF files."""

import re
from collections.abc import Iterator

from ibplane._samples import is_named
from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import LABEL_NAMES
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table

# An attribute's name and its declared type. Dates and whole numbers are typed by content, as in any file.
_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|\S+)\s+(?:(date)\b.*|(integer)\b.*|(.*))""")

_QUOTED = r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""


def recognises(text: Text) -> bool:
    start = text.read(100_000)
    return (
        bool(re.match(r"(\s*%[^\r\n]*)*+\s*@relation\s", start, re.IGNORECASE))
        and "@attribute" in start.lower()
    )


def read(text: Text, options: Options) -> Iterator[Table]:
    import arff

    try:
        loaded = arff.loads(_plain(re.sub(r"\r\n?", "\n", text.read())))
    except (arff.ArffException, ValueError) as error:
        raise ValueError(
            f"the ARFF file is broken ({str(error)[:120]}); mend it, or save it as CSV"
        ) from None
    table = Table(numbers=range(1, len(loaded["data"]) + 1), notes=["ARFF"])
    table = table.holding([name for name, _ in loaded["attributes"]], loaded["data"])
    for cells, (_, kind) in zip(table.columns, loaded["attributes"], strict=True):
        cells.declared = isinstance(kind, list)
    # By Weka's convention the label is the last attribute, unless another is named as it.
    nominal = [cells for cells in table.columns if cells.declared]
    named = [cells for cells in nominal or table.columns if is_named(cells.name, LABEL_NAMES)]
    if named or table.columns[-1].declared or all(kind == "NUMERIC" for _, kind in loaded["attributes"]):
        table.stated["label"] = (named or table.columns)[-1]
    yield table


def _plain(content: str) -> str:
    """Weka allows comments after values, and tabs or spaces between them. The library does not."""
    if re.search(r"\S[ \t]+%", content):
        content = re.sub(rf"(?m){_QUOTED}|(?:^|[ \t]+)%.*", r"\1", content)
    header, mark, data = [*re.split(r"(?im)^(\s*@data\b)", content, maxsplit=1), "", ""][:3]
    if not re.search("[,{]", re.sub(rf"{_QUOTED}|%.*", "", data[:100_000])):
        data = re.sub(rf"{_QUOTED}|(?<=\S)[ \t]+(?=\S)", lambda found: found[1] or ",", data)
    return _ATTRIBUTE.sub(_declaration, header) + mark + data


def _declaration(found: re.Match[str]) -> str:
    name, date, integer, other = found.groups()
    return f"@attribute {name} {'string' if date else 'numeric' if integer else other}"
