"""Labels as classes: which spellings are one class, which deserve a warning, and which are no classes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection

from ibplane.datasets._clues import are_continuous
from ibplane.datasets._limits import check_limit
from ibplane.datasets._table import listing

_INVISIBLE = re.compile(r"[\u200b\u200e\u200f\u2060\ufeff]")
_WHOLE = re.compile(r"(-?\d+)\.0+")
_FASTTEXT_PREFIX = "__label__"
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "?", "#value!", "#ref!", "#div/0!", "#name?"}
_UNLABELLED = {"unsup", "unlabeled", "unlabelled"}
_REMEDY = "choose another label column, or group the values into classes"


def tidy_label(label: str) -> str:
    words = unicodedata.normalize("NFC", _INVISIBLE.sub("", label)).split()
    return " ".join(words).removeprefix(_FASTTEXT_PREFIX)


def as_classes(labels: list[str]) -> tuple[list[str], list[str]]:
    """Each label's class, and warnings."""
    tidy = {label: tidy_label(label) for label in set(labels)}
    # A column of whole numbers with a gap in it comes out of pandas as 1.0, 2.0.
    if all(_WHOLE.fullmatch(name) or "." not in name for name in tidy.values()):
        tidy = {label: name.partition(".")[0] for label, name in tidy.items()}
    spelling: dict[str, str] = {}
    for name in sorted(tidy.values(), key=lambda name: (not unicodedata.is_normalized("NFKC", name), name)):
        spelling.setdefault(unicodedata.normalize("NFKC", name), name)
    final = {label: spelling[unicodedata.normalize("NFKC", name)] for label, name in tidy.items()}
    classes = [final[label] for label in labels]
    counts = Counter(classes)
    _refuse_non_classes(counts, len(labels))
    return classes, _warnings(counts)


def _refuse_non_classes(names: Collection[str], rows: int) -> None:
    found = f"{len(names):,} different values in {rows:,} rows, such as {listing(map(repr, list(names)[:3]))}"
    if several := next((name for name in names if f" {_FASTTEXT_PREFIX}" in name), None):
        shown = several.replace(_FASTTEXT_PREFIX, "")
        raise ValueError(f"a row has several labels ({shown!r}); give each row just one")
    if are_continuous(names):
        raise ValueError(f"the labels look like continuous values, not classes: {found}; {_REMEDY}")
    if rows >= 20 and len(names) > 0.9 * rows:
        raise ValueError(f"the labels look like ids or free text, not classes: {found}; {_REMEDY}")
    check_limit("classes", len(names), f"the labels may be ids, with {found}; {_REMEDY}")


def _warnings(counts: Counter[str]) -> list[str]:
    def shown(names: list[str]) -> str:
        return listing(f"{name!r} ({counts[name]:,})" for name in names)

    alike = defaultdict(list)
    for name in sorted(counts):
        alike[name.casefold().rstrip(".。").replace(" ", "")].append(name)
    warnings = [
        f"the labels {shown(names)} differ only by case, a final period or a space between words, "
        "and count as different classes; spell them alike if they are one"
        for names in alike.values()
        if len(names) > 1
    ]
    if missing := [name for name in counts if name.casefold() in _MISSING | _UNLABELLED]:
        warnings.append(f"counted as a class: {shown(missing)}; if that means no label, remove those rows")
    if (single := [name for name, count in counts.items() if count == 1]) and counts.total() > 4:
        warnings.append(
            f"classes of a single row: {listing(map(repr, single))}; check for ids, a misspelt label, "
            "or a total or header among the rows"
        )
    return warnings
