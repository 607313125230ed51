"""From the nested values of JSON or YAML to a table, in the shapes that pandas, polars and people write."""

from typing import Any

from ibplane._samples import cell_text, is_named, name_key, number
from ibplane.datasets._clues import LABEL_NAMES, are_labels, is_column_name, split_of
from ibplane.datasets._formats._exports import plain_records
from ibplane.datasets._formats._grid import Grid
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import Table
from ibplane.datasets._words import listing


def records_in(value: Any, options: Options) -> list[Any]:
    """The rows of a file that is one value."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    named = any(is_column_name(key, options) for key in value)
    if isinstance(value.get("columns"), list) and _holds(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    tables = {key: part for key, part in value.items() if _holds(part, dict)}
    splits = {key: part for key, part in value.items() if split_of(key) and isinstance(part, list | dict)}
    if len(set(map(split_of, splits))) > 1 and tables.keys() <= splits.keys() and not _are_classes(value):
        return [
            _as_object(record) | {"split": split_of(key)}
            for key, part in splits.items()
            for record in (records_in(part, options) if part else ())
        ]
    if len(tables) == 1 and not isinstance(value.get("text"), str):
        return next(iter(tables.values()))
    if len(tables) > 1:
        raise ValueError(f"the file holds several tables ({listing(map(repr, tables))}); keep one of them")
    if len(parts) == 1 and isinstance(parts[0], dict | list) and not named and not _holds(parts[0], str):
        return records_in(parts[0], options)  # a wrapper
    if _holds(parts, dict):
        if not named and not all(key.isdecimal() for key in parts[0]):
            return parts
        rows = dict.fromkeys(row for part in parts for row in part)
        check_limit("cells", len(rows) * len(parts))
        return [{key: part.get(row) for key, part in value.items()} for row in rows]
    if not _holds(parts, list):
        return [value]
    if not named and not any(are_labels(map(cell_text, p)) for p in parts):
        return [{"label": label, "text": text} for label, texts in value.items() for text in texts]
    if len(set(map(len, parts))) > 1:
        sizes = listing(f"{key!r} has {len(part):,}" for key, part in value.items())
        raise ValueError(f"the file's lists differ in length ({sizes}); give each an entry for every row")
    return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _are_classes(value: dict[str, Any]) -> bool:
    """Whether "train" and "test" are two classes among others."""
    return all(_holds(part, str) for part in value.values()) and not all(map(split_of, value))


def _as_object(record: Any) -> dict[str, Any]:
    if isinstance(record, dict):
        return record
    return {
        str(place): cell for place, cell in enumerate(record if isinstance(record, list) else [record], 1)
    }


class Records:
    """Makes a table of each piece of a file's records. Later pieces keep the columns of earlier ones."""

    def __init__(self, options: Options, form: str) -> None:
        self._grid, self._form, self._count = Grid(options, "record", form), form, 0
        self._names: dict[str, None] = {}  # the keys so far, in order

    def table(self, records: list[Any]) -> Table:
        records, label = plain_records(records)
        numbers = range(self._count + 1, self._count + len(records) + 1)
        self._count += len(records)
        if _holds(records, list) and not any(isinstance(cell, list) for row in records for cell in row):
            return self._grid.table([list(map(cell_text, row)) for row in records], numbers)
        if not any(isinstance(record, dict | list) for record in records) and not self._names:
            records = [{"": record} for record in records]
        elif _holds(records, list):
            records = list(map(_as_object, records))
        for index, record in enumerate(records):
            if not isinstance(record, dict | None):
                raise ValueError(
                    f"record {numbers[index]} is not an object like the others; mend or remove it"
                )
            records[index] = _flat(record or {})
        first = {name_key(key): key for key in records[0]} if records else {}
        for record in [record for record in records if record.keys() != records[0].keys()]:
            # "Text" in one record is the "text" of the first.
            for key in [key for key in record if key not in records[0]]:
                usual = first.get(name_key(key), key)
                record[key if usual in record else usual] = record.pop(key)
        self._names |= dict.fromkeys(key for record in records for key in record)
        names = list(self._names)
        check_limit("cells", len(names) * len(records))
        rows = [tuple(map(record.get, names)) for record in records]
        table = Table(numbers=numbers, unit="record", notes=[self._form]).holding(names, rows)
        table.stated = {"label": table.named(label)[0]} if label else {}
        return table


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A record whose nested objects have become keys such as "meta.label", or lists if they tick labels."""
    for key in [key for key, value in record.items() if isinstance(value, dict)]:
        inner = record[key]
        ticks = (
            {name: number(str(tick)) for name, tick in inner.items()} if is_named(key, LABEL_NAMES) else {}
        )
        if inner.keys() == {"choices"}:
            record[key] = inner["choices"]
        elif len(ticks) > 1 and set(ticks.values()) <= {0, 1}:
            record[key] = [name for name, tick in ticks.items() if tick]
        else:
            record.update({f"{key}.{name}": value for name, value in _flat(record.pop(key)).items()})
    return record
