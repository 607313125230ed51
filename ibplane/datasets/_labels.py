"""Labels as classes or as a number: which spellings are one class, and which are no label or several."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ibplane._samples import (
    FEW_VALUES,
    GAPS,
    MISSING,
    are_amounts,
    ends_with,
    find_markers,
    loosely,
    number,
    usual_spellings,
)
from ibplane.datasets._corpus import Corpus, LeftOut, source_rows, take
from ibplane.datasets._limits import check_limit
from ibplane.datasets._options import Options
from ibplane.datasets._rows import Rows
from ibplane.datasets._table import Log
from ibplane.datasets._words import listing, option

_PREFIX = "__label__"  # fastText's
_INVISIBLE = re.compile(r"[\u200b\u200e\u200f\u2060\ufeff]")
# A list as Python, JSON or Label Studio prints it.
_LISTED = re.compile(r"""(?:\{"choices": ?)?\[\s*((['"]).*\2|[\d, ]*),?\s*\]\}?""")
_UNLABELLED = {"unsup", "unlabeled", "unlabelled"}
_REGIONS = {"EMEA", "APAC", "LATAM", "ASIA", "EUR"}  # beside which NA is North America
_CODE_NAMES = {"class", "category", "code", "id", "account", "intent", "topic", "zip", "postcode"}


def with_target(corpus: Corpus, rows: Rows) -> Corpus:
    """The whole corpus, with its labels made classes or numbers, and with all that the reader has to say."""
    options, log = rows.options, rows.log
    corpus = _renamed(corpus, _unlisted(corpus, options))
    counts = Counter(corpus.labels)
    values = _amounts(counts, rows)
    marks = _marks(corpus, counts, values, options)
    corpus = _without(corpus, marks, log)
    counts = Counter({name: count for name, count in counts.items() if name not in marks})
    if not counts:
        raise ValueError(
            f"no row of {corpus.name} has a label; fill the labels in, or give {option('label_column')}"
        )
    if values:
        names = {
            name: repr(_checked(name, values[name], options) + 0.0).removesuffix(".0") for name in counts
        }
    else:
        names = _against_the_rest(counts, options) if options.positive else _classes(counts, options, log)
    corpus = _renamed(corpus, names)
    if corpus.groups:
        usual = usual_spellings(Counter(corpus.groups))
        corpus = replace(corpus, groups=list(map(usual.__getitem__, corpus.groups)))
    if not values:
        _check_shared_labels(corpus)
    if (
        len(counts) > FEW_VALUES
        and not (options.target or options.positive)
        and number(min(counts)) is not None
    ):
        read, other = ("a number", "classes") if values else ("classes", "number")
        log.notes.append(f"the labels are read as {read}; {option('target', other)} reads them the other way")
    whole = len(corpus.labels) == source_rows(corpus)
    return replace(
        corpus,
        target="number" if values else "classes",
        split=None if set(corpus.split or ()) == {"train"} else corpus.split,
        positions=None if whole else corpus.positions,
        source_rows=None if whole else corpus.source_rows,
        **log.drained(),
    )


def _renamed(corpus: Corpus, names: Mapping[str, str]) -> Corpus:
    return replace(corpus, labels=list(map(names.__getitem__, corpus.labels)))


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", label)).split()).removeprefix(_PREFIX)


def _unlisted(corpus: Corpus, options: Options) -> dict[str, str]:
    """Each label in tidy form. A list stands for its one entry, and a one-hot row for the index of its 1."""
    names = {label: _tidy(label) for label in dict.fromkeys(corpus.labels)}
    lists = {
        label: _parts(name) for label, name in names.items() if _LISTED.fullmatch(name) or _PREFIX in name
    }
    if len(set(map(len, lists.values()))) == 1 and all(
        len(own) > 1 and set(own) <= {"0", "1", "True", "False"} for own in lists.values()
    ):
        lists = {
            label: [str(at) for at, tick in enumerate(own) if number(tick)] for label, own in lists.items()
        }
    for label, own in lists.items():
        if len(set(own)) > 1 and options.positive is None:
            row = (corpus.positions or [])[corpus.labels.index(label)] + 1
            raise ValueError(
                f"data row {row} has several labels ({listing(map(repr, own), 4)}); {_pick_one()}"
            )
        names[label] = str(own) if options.positive else "".join(own[:1])
    return names


def _pick_one() -> str:
    return f"give {option('positive')}, a label to analyse against the rest"


def _parts(label: str, separators: str = ",;|") -> list[str]:
    listed = _LISTED.fullmatch(label)
    parts = re.split(rf"[{separators}]|{_PREFIX}", listed[1] if listed else label)
    return list(filter(None, (part.strip(" '\"") for part in parts)))


def _joined(names: Collection[str]) -> dict[str, list[str]]:
    """The labels that join several, as "3,7" does. The evidence is that their parts occur alone."""
    lists = {name: _parts(name, ",;|#+/& ") if len(_parts(name)) < 2 else _parts(name) for name in names}
    return {
        name: parts
        for name, parts in lists.items()
        if len(parts) > 1 and all(part in names for part in parts) and not re.fullmatch(r"\d,5", name)
    }


def _amounts(counts: Counter[str], rows: Rows) -> dict[str, float | None]:
    """Each label's value if the labels are a number, and else nothing."""
    options, decimal = rows.options, rows.roles.label_decimal
    if options.target == "classes" or options.positive or (len(counts) <= FEW_VALUES and not options.target):
        return {}
    values = {name: number(name, decimal) for name in counts}
    real = [name for name, value in values.items() if value is not None and np.isfinite(value)]
    if options.target:
        return values
    if sum(number(name) is None for name in counts if values[name] is None) > len(counts) / 10:
        return {}
    if len(real) < len(counts) / 2:  # Their commas could be read in two ways.
        return values
    with_commas = sum(counts[name] for name in real if "," in name)
    if 0 < 2 * with_commas < counts.total() and decimal == "," and _joined(counts):
        return {}  # In lists of numbered labels, such as 3,7, most rows have just one.
    markers = _markers(counts, values)
    real = [name for name in real if name not in markers]
    numbers = np.array([values[name] for name in real])
    if ends_with(rows.roles.others["label"], _CODE_NAMES) and not (numbers % 1).any():
        return {}
    distinct, firsts, places = np.unique(numbers, return_index=True, return_inverse=True)
    sizes = np.bincount(places, [counts[name] for name in real]).astype(np.int64)
    return values if are_amounts([real[at] for at in firsts], distinct, sizes) else {}


def _markers(counts: Counter[str], values: Mapping[str, float | None]) -> set[str]:
    markers = find_markers(np.repeat(np.array(list(values.values()), float), list(counts.values())))
    return {name for name, value in values.items() if value in markers}


def _checked(name: str, value: float | None, options: Options) -> float:
    if value is None and number(name) is not None:
        raise ValueError(
            f"the comma of the label {name!r} may mark thousands or decimals; give "
            f"{option('decimal', 'point')} if it marks thousands, or else {option('decimal', 'comma')}"
        )
    if value is None or not np.isfinite(value):
        raise ValueError(
            f"the labels are read as numbers, but one is {name!r:.40}; mend it, give it as "
            f"{option('no_label')}, or give {option('target', 'classes')}"
        )
    return value


def _marks(
    corpus: Corpus, counts: Counter[str], amounts: Mapping[str, float | None], options: Options
) -> set[str]:
    """The labels that stand for none."""
    if options.no_label == "none":
        return {""}
    values = amounts or {name: number(name) for name in counts}
    marks = {name for name in counts if name.lower() in MISSING | _UNLABELLED}
    others = counts.keys() - marks
    for name in sorted(marks - {options.no_label}):
        peers = [
            other
            for other in others
            if len(other) == len(name) and other.isalpha() == name.isalpha() and not other.isdecimal()
        ]
        if 0 < len(name) <= 2 and (
            {peer.lower() for peer in peers} - {"no", "ok"} or (name == "NA" and others & _REGIONS)
        ):
            if options.no_label is None and options.positive != name:
                raise ValueError(
                    f"the label {name!r} may be a class like the others, or mean no label; give "
                    f"{option('no_label', 'none')} to keep it, or {option('no_label', name)} to leave it out"
                )
            marks.remove(name)
    if amounts or None not in [values[name] for name in others]:
        # Among classes, "none" may be the count 0, and 99 the code of "other".
        marks |= {name for name in others if name.lower() in GAPS and (amounts or name.lower() != "none")}
        marks |= {name for name in _markers(counts, values) if amounts or name != "99"}
    if "-" in counts and "+" not in counts and len(counts) > 2:
        marks.add("-")
    if options.no_label is not None:
        return marks | {name for name in counts if loosely(name) == loosely(_tidy(options.no_label))}
    if not amounts and _hides_labels(corpus, counts, others - marks - {"-1"}):
        marks.add("-1")
    return marks - {options.positive}


def _hides_labels(corpus: Corpus, counts: Counter[str], others: set[str]) -> bool:
    """Whether -1 is no label: beside names, as all of a test split, or out of place beside 0, 1, 2."""
    if "-1" not in counts or not others:
        return False
    pairs = set(zip(corpus.split or (), corpus.labels, strict=False))
    marked, labelled = ({part for part, label in pairs if (label == "-1") == side} for side in (True, False))
    named = len(others) > 1 and all(number(name) is None for name in others)
    numbered = len(others) > 2 and others == set(map(str, range(len(others))))
    rare = 2 * counts["-1"] <= min(counts[name] for name in others)
    return (
        bool(marked - labelled and "train" in labelled - marked)
        or named
        or (numbered and (rare or len(others) > FEW_VALUES))
    )


def _without(corpus: Corpus, marks: set[str], log: Log) -> Corpus:
    if marks.isdisjoint(corpus.labels):
        return corpus
    left_out = [
        LeftOut(f"{corpus.name}, data row {position + 1}", f"the label {label!r}" if label else "no label")
        for position, label in zip(corpus.positions or (), corpus.labels, strict=True)
        if label in marks
    ]
    for place, reason in left_out:
        log.tally(f"left out {{}} with {reason}", place)
    kept = take(corpus, [row for row, label in enumerate(corpus.labels) if label not in marks])
    return replace(kept, left_out=corpus.left_out + left_out)


def _classes(counts: Counter[str], options: Options, log: Log) -> dict[str, str]:
    names = usual_spellings(counts, options.merge_labels)
    classes, rows = set(names.values()), counts.total()
    if len(classes) < len(names):
        log.notes.append(
            f"the labels have {len(names):,} spellings of {len(classes):,} classes, which are merged"
        )
    cause = None
    if joined := _joined(counts):
        cause = f"labels such as {max(joined, key=counts.__getitem__)!r} seem to join several; {_pick_one()}"
        log.warnings.append(f"{cause}, unless each mix is a class")
    found = (
        f"{len(classes):,} different values in {rows:,} rows, such as {listing(map(repr, list(counts)[:3]))}"
    )
    remedy = f"choose another {option('label_column')}, or for amounts give {option('target', 'number')}"
    if 2 * sum(len(name.split()) > 2 * len(set(name.split())) for name in classes) > len(classes):
        raise ValueError(f"the labels look like a tag for each word, not classes: {found}; {remedy}")
    if rows >= FEW_VALUES and len(classes) > 0.9 * rows:
        raise ValueError(cause or f"the labels look like ids or free text, not classes: {found}; {remedy}")
    check_limit("classes", len(classes), cause or f"the labels may be ids, with {found}; {remedy}")
    return names


def _against_the_rest(counts: Counter[str], options: Options) -> dict[str, str]:
    wanted, joined = _tidy(str(options.positive)), _joined(counts)
    parts = {
        name: joined.get(name) or (_parts(name) if joined or wanted not in counts else [name])
        for name in counts
    }
    usual = usual_spellings(
        Counter([wanted, *counts, *(part for own in parts.values() for part in own)]), options.merge_labels
    )
    hits = {name for name, own in parts.items() if usual[wanted] in map(usual.get, [name, *own])}
    if len(hits) in (0, len(counts)):
        single = listing(map(repr, sorted({part for own in parts.values() for part in own})), 30)
        raise ValueError(
            f"{'every' if hits else 'no'} row has the label {wanted!r}; "
            f"give {option('positive')} one of {single}"
        )
    return {name: wanted if name in hits else f"not {wanted}" for name in counts}


def _check_shared_labels(corpus: Corpus) -> None:
    pairs = set(zip(corpus.labels, corpus.split or (), strict=False))
    train, test = ({repr(label) for label, split in pairs if split == part} for part in ("train", "test"))
    if train and test and train.isdisjoint(test):
        raise ValueError(
            f"the training rows ({listing(sorted(train), 4)}) and the test rows ({listing(sorted(test), 4)}) "
            "have no label in common; label both alike"
        )
