"""Weka's ARFF files."""

import re
from collections.abc import Iterator

from ibplane.datasets._bytes import Text
from ibplane.datasets._clues import LABEL_NAMES, is_named
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable

NAMES: tuple[str, ...] = ("arff",)


def recognises(text: Text, suffix: str) -> bool:
    start = text.read(100_000)
    return (
        bool(re.match(r"(\s*%[^\r\n]*)*+\s*@relation\s", start, re.IGNORECASE))
        and "@attribute" in start.lower()
    )


def read(text: Text, suffix: str, options: Options) -> Iterator[RawTable]:
    import arff

    # The library wants a space after each keyword, and knows no dates.
    header, mark, data = [
        *re.split(r"(?im)^(\s*@data\b)", re.sub(r"\r\n?", "\n", text.read()), maxsplit=1),
        "",
        "",
    ][:3]
    header = re.sub(
        r"(?im)^(\s*@attribute\s+(?:'.*?'|\S+)\s+)date\b.*", r"\1string", header.replace("\t", " ")
    )
    try:
        content = arff.loads(header + mark + data)
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"the ARFF file is broken ({str(error)[:120]}); mend it") from None
    names, rows = [name for name, _ in content["attributes"]], content["data"]
    # By Weka's convention the class is the last attribute.
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    plain = any(is_named(name, LABEL_NAMES) for name in nominal)
    stated = {"label_column": names[-1]} if names[-1] in nominal and not plain else {}
    yield RawTable(
        names=names, rows=rows, numbers=range(1, len(rows) + 1), unit="row", stated=stated, notes=["ARFF"]
    )
