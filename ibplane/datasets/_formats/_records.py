"""From the nested values of JSON or YAML to a table, in the shapes that pandas, polars and people write."""

from typing import Any

from ibplane.datasets._clues import LABEL_NAMES, are_labels, is_column_name, is_named, name_key, split_of
from ibplane.datasets._formats._exports import plain_records
from ibplane.datasets._formats._grid import continued, grid_table
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._table import RawTable, Row, cell_text, sample
from ibplane.datasets._words import listing

_YES = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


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
    if not named and not any(are_labels([cell_text(cell) or "" for cell in sample(p)]) for p in parts):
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


def records_table(records: list[Any], options: Options, before: RawTable | None = None) -> RawTable:
    """The records as a table, or as the piece that follows `before`."""
    check_limit("rows", len(records))
    records, stated = plain_records(records)
    first = before.numbers[-1] + 1 if before and before.numbers else 1
    numbers = range(first, first + len(records))
    if _holds(records, list):
        cells: list[Any] = [
            [cell if isinstance(cell, list) else cell_text(cell) or "" for cell in row] for row in records
        ]
        if _holds([cell for row in cells for cell in row], str):
            if before:
                return continued(before, cells, numbers, options)
            return grid_table(cells, numbers, "record", options)
        records = list(map(_as_object, cells))
    if not any(isinstance(record, dict | list) for record in records):
        names = before.names if before else [""]
        return RawTable(names=names, rows=[(record,) for record in records], numbers=numbers, unit="record")
    for index, record in enumerate(records):
        if not isinstance(record, dict | None):
            raise ValueError(f"record {numbers[index]} is not an object like the others; mend or remove it")
        records[index] = _flat(record or {})
    names = _merge_spellings(records, before.names if before else [])
    check_limit("cells", len(names) * len(records))
    rows: list[Row] = [tuple(map(record.get, names)) for record in records]
    return RawTable(names=names, rows=rows, numbers=numbers, unit="record", stated=stated)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A record whose nested objects have become keys such as "meta.label", or lists if they tick labels."""
    for key in [key for key, value in record.items() if isinstance(value, dict)]:
        inner = record[key]
        if inner.keys() == {"choices"}:
            record[key] = inner["choices"]
        elif len(inner) > 1 and is_named(key, LABEL_NAMES | {"cat"}) and None not in (ticks := _ticks(inner)):
            record[key] = [name for name, tick in zip(inner, ticks, strict=True) if tick]
        else:
            record.update({f"{key}.{name}": value for name, value in _flat(record.pop(key)).items()})
    return record


def _ticks(values: dict[str, Any]) -> list[bool | None]:
    return [_YES.get(str(value).lower()) for value in values.values()]


def _merge_spellings(records: list[dict[str, Any]], known: list[str]) -> list[str]:
    """Give "Text" in one record the spelling "text" of earlier ones, and return all keys."""
    first: dict[str, str] = {}
    keys = dict.fromkeys(known) | dict.fromkeys(key for record in records for key in record)
    others = {key: usual for key in keys if (usual := first.setdefault(name_key(key) or key, key)) != key}
    if not others:
        return list(keys)
    for record in records:
        for key in [key for key in record if key in others]:
            if others[key] not in record:
                record[others[key]] = record.pop(key)
    return list(dict.fromkeys(known) | dict.fromkeys(key for record in records for key in record))
