"""Labels as classes or as a number: which spellings are one class, and which are no label or several."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ibplane._samples import (
    FEW_VALUES,
    GAPS,
    MISSING,
    Cells,
    are_amounts,
    ends_with,
    find_markers,
    is_ambiguous,
    loosely,
    number,
    usual_spellings,
    words,
)
from ibplane._types import Floats
from ibplane.datasets._corpus import Corpus, LeftOut, take
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._rows import Rows
from ibplane.datasets._table import Log
from ibplane.datasets._words import listing, option

_PREFIX = "__label__"  # fastText's
_INVISIBLE = re.compile(r"[\u200b\u200e\u200f\u2060\ufeff]")
# A list as Python, JSON or Label Studio prints it.
_LISTED = re.compile(r"""(?:\{"choices": ?)?\[\s*((['"]).*\2|[\d, ]*),?\s*\]\}?""")
_UNLABELLED = words("unsup unlabeled unlabelled")
# The labels beside which NA may be North America or Namibia, and ? a punctuation mark.
_PEERS = {"na": r"(?!no|ok)[a-z]{2}|emea|apac|latam|asia|eur", "?": r"[!.,]"}
_CODE_NAMES = words("class category code id account intent topic zip postcode")


def with_target(corpus: Corpus, rows: Rows) -> Corpus:
    """The whole corpus, with its labels made classes or numbers, and with all that the reader has to say."""
    options, log = rows.options, rows.log
    labels = Cells(rows.roles.others["label"].name, _renamed(corpus.labels, _unlisted(corpus, options)))
    amounts = labels.without(labels.unit)
    values = amounts.numbers(rows.roles.label_decimal)
    markers = np.isin(values, find_markers(values))
    guessed = not (options.target or options.positive)
    is_number = _are_amounts(amounts, values[~markers]) if guessed else options.target == "number"
    marks = _marks(labels, markers, is_number, corpus.split, options)
    distinct, codes = labels.coded
    kept = np.flatnonzero(np.array([name not in marks for name in distinct], bool)[codes])
    if not len(kept):
        raise ValueError(
            f"no row of {corpus.name} has a label; fill the labels in, or give {option('label_column')}"
        )
    corpus = replace(corpus, labels=labels.texts)
    if len(kept) < len(values):
        left_out = [
            LeftOut(f"{corpus.name}, data row {position + 1}", f"the label {label!r}")
            for position, label in zip(corpus.positions or (), corpus.labels, strict=True)
            if label in marks
        ]
        corpus = replace(take(corpus, kept.tolist()), left_out=corpus.left_out + log.leaving_out(left_out))
    if is_number:
        texts = _as_numbers(corpus.labels, values[kept])
    else:
        counts = Counter(corpus.labels)
        names = _against_the_rest(counts, options) if options.positive else _classes(counts, options, log)
        texts = _renamed(corpus.labels, names)
        _check_shared(texts, corpus.split or ())
    if guessed and labels.size > FEW_VALUES and np.isfinite(values[kept]).all():
        read, other = ("a number", "classes") if is_number else ("classes", "number")
        log.notes.append(f"the labels are read as {read}; {option('target', other)} reads them the other way")
    whole = len(kept) == corpus.source_rows
    return replace(
        corpus,
        labels=texts,
        target="number" if is_number else "classes",
        split=None if set(corpus.split or ()) == {"train"} else corpus.split,
        groups=corpus.groups and _renamed(corpus.groups, usual_spellings(Counter(corpus.groups))),
        positions=None if whole else corpus.positions,
        source_rows=None if whole else corpus.source_rows,
        **log.drained(),
    )


def _renamed(labels: list[str], names: Mapping[str, str]) -> list[str]:
    return list(map(names.__getitem__, labels))


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", label)).split()).removeprefix(_PREFIX)


def _parts(label: str, separators: str = ",;|") -> list[str]:
    listed = _LISTED.fullmatch(label)
    parts = re.split(rf"[{separators}]|{_PREFIX}", listed[1] if listed else label)
    return list(filter(None, (part.strip(" '\"") for part in parts)))


def _pick_one() -> str:
    return f"give {option('positive')}, a label to analyse against the rest"


def _unlisted(corpus: Corpus, options: Options) -> dict[str, str]:
    """Each label in tidy form. A list stands for its one entry, and a one-hot row for the index of its 1."""
    names = {label: _tidy(label) for label in dict.fromkeys(corpus.labels)}
    lists = {
        label: _parts(name) for label, name in names.items() if _LISTED.fullmatch(name) or _PREFIX in name
    }
    one_hot = all(len(parts) > 1 and set(map(number, parts)) <= {0, 1} for parts in lists.values())
    for label, parts in lists.items():
        own = [str(index) for index, tick in enumerate(parts) if number(tick)] if one_hot else parts
        if len(set(own)) > 1 and not options.positive:
            row = (corpus.positions or [])[corpus.labels.index(label)] + 1
            raise ValueError(
                f"data row {row} has several labels ({listing(map(repr, own), 4)}); {_pick_one()}"
            )
        names[label] = str(own) if options.positive else "".join(own[:1])
    return names


def _joined(names: Collection[str]) -> list[str]:
    """The labels that join several, as "3,7" does. The evidence is that their parts occur alone."""
    lists = {name: _parts(name, ",;|#+/& ") for name in names if not re.fullmatch(r"\d,5", name)}
    return [name for name, parts in lists.items() if len(parts) > 1 and all(part in names for part in parts)]


def _are_amounts(labels: Cells, values: Floats) -> bool:
    if (
        labels.size <= FEW_VALUES
        or sum(number(text) is None for text in labels.sample) > len(labels.sample) / 10
    ):
        return False
    distinct, sizes = np.unique(values[np.isfinite(values)], return_counts=True)
    if ends_with(labels.name, _CODE_NAMES) and not (distinct % 1).any():
        return False
    # In lists of numbered labels, such as 3,7, most rows have just one.
    if 0 < sum("," in text for text in labels.sample) < len(labels.sample) / 2 and _joined(labels.counts):
        return False
    unsettled = np.isinf(values).any() and any(map(is_ambiguous, labels.sample))
    return unsettled or are_amounts(labels.sample, distinct, sizes)


def _as_numbers(labels: list[str], values: Floats) -> list[str]:
    for row in np.flatnonzero(~np.isfinite(values)):
        remedy = f"mend it, give it as {option('no_label')}, or give {option('target', 'classes')}"
        raise ValueError(
            f"the labels are read as numbers, but one is {labels[row]!r:.40}; "
            + (f"name its decimal mark with {option('decimal')}" if is_ambiguous(labels[row]) else remedy)
        )
    return [repr(value + 0.0).removesuffix(".0") for value in values.tolist()]


def _marks(
    labels: Cells, markers: Any, is_number: bool, split: list[str] | None, options: Options
) -> set[str]:
    """The labels that stand for none. `markers` says of each row whether its label is such as -9999."""
    if options.no_label == "none":
        return {""}
    names = set(labels.coded[0])
    marks = {name for name in names if name.lower() in MISSING | _UNLABELLED}
    for name in sorted(marks - {options.no_label, options.positive}):
        if any(re.fullmatch(_PEERS.get(name.lower(), "(?!)"), other.lower()) for other in names - marks):
            if options.no_label is None:
                raise ValueError(
                    f"the label {name!r} may be a class like the others, or mean no label; give "
                    f"{option('no_label', 'none')} to keep it, or {option('no_label', name)} to leave it out"
                )
            marks.remove(name)
    if is_number or all(number(name) is not None for name in names - marks):
        gaps = {name for name in names if name.lower() in GAPS} | set(compress(labels.texts, markers))
        marks |= gaps if is_number else gaps - {"none", "None", "99"}  # the count 0, and the code of "other"
    if "+" not in names and len(names) > 2:
        marks.add("-")
    if options.no_label is not None:
        marks |= {name for name in names if loosely(name) == loosely(_tidy(options.no_label))}
    elif "-1" in names and not is_number and _hides_labels(labels, names - marks - {"-1"}, split or ()):
        marks.add("-1")
    return marks - {options.positive}


def _hides_labels(labels: Cells, others: set[str], split: Collection[str]) -> bool:
    """Whether -1 is no label: as all of a test split, beside names, or out of place beside 0, 1, 2."""
    pairs = set(zip(split, labels.texts, strict=False))
    if {label for part, label in pairs if part == "test"} == {"-1"} and ("train", "-1") not in pairs:
        return True
    if len(others) > 2 and others == set(map(str, range(len(others)))):
        return len(others) > FEW_VALUES or 2 * labels.counts["-1"] <= min(
            map(labels.counts.__getitem__, others)
        )
    return len(others) > 1 and set(map(number, others)) == {None}


def _classes(counts: Counter[str], options: Options, log: Log) -> dict[str, str]:
    names = usual_spellings(counts, options.merge_labels)
    classes, rows = set(names.values()), counts.total()
    if len(classes) < len(names):
        log.notes.append(
            f"the labels have {len(names):,} spellings of {len(classes):,} classes, which are merged"
        )
    remedy = f"choose another {option('label_column')}, or for amounts give {option('target', 'number')}"
    if joined := _joined(counts):
        remedy = f"labels such as {max(joined, key=counts.__getitem__)!r} seem to join several; {_pick_one()}"
        log.warnings.append(f"{remedy}, unless each mix is a class")
    some = listing(map(repr, counts), 3)
    found = f"{len(classes):,} different values in {rows:,} rows, such as {some}; {remedy}"
    if 2 * sum(len(name.split()) > 2 * len(set(name.split())) for name in classes) > len(classes):
        raise ValueError(f"the labels look like a tag for each word, not classes: {found}")
    if rows >= FEW_VALUES and len(classes) > 0.9 * rows:
        raise ValueError(f"the labels look like ids or free text, not classes: {found}")
    check_limit("classes", len(classes), f"the labels have {found}")
    return names


def _against_the_rest(counts: Counter[str], options: Options) -> dict[str, str]:
    wanted, joined = _tidy(str(options.positive)), _joined(counts)
    key = loosely if len(wanted) > 1 or wanted.isdecimal() or options.merge_labels else str
    parts = {name: _parts(name, ",;|#+/& " if name in joined else ",;|") for name in counts}
    hits = {name for name, own in parts.items() if key(wanted) in map(key, [name, *own])}
    if len(hits) in (0, len(counts)):
        single = listing(map(repr, sorted(set().union(*parts.values()))), 30)
        raise ValueError(
            f"{'every' if hits else 'no'} row has the label {wanted!r}; give {option('positive')} one of "
            f"{single}"
        )
    return {name: wanted if name in hits else f"not {wanted}" for name in counts}


def _check_shared(labels: list[str], split: Collection[str]) -> None:
    pairs = set(zip(labels, split, strict=False))
    train, test = (sorted(repr(label) for label, own in pairs if own == part) for part in ("train", "test"))
    if train and test and set(train).isdisjoint(test):
        raise ValueError(
            f"the training rows ({listing(train, 4)}) and the test rows ({listing(test, 4)}) have no label "
            "in common; label both alike"
        )
