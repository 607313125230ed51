"""Labels as classes: which spellings are one class, and which are no label, several or no classes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from ibplane.datasets._clues import are_continuous, is_number
from ibplane.datasets._corpus import Corpus, LeftOut, left_out_warnings, take
from ibplane.datasets._limits import check_limit
from ibplane.datasets._numeric_labels import amounts
from ibplane.datasets._options import Options
from ibplane.datasets._words import counted, listing, option, to_change

AND = "\0"  # joins the labels of a row that the file lists as several

_INVISIBLE = re.compile(r"[\u200b\u200e\u200f\u2060\ufeff]")
_WHOLE = re.compile(r"(-?\d+)\.0+")
_FASTTEXT_PREFIX = "__label__"
# A list as Python, JSON or Label Studio prints it.
_LISTED = re.compile(r"""(?:\{"choices": ?)?[\[({]\s*((['"]).*\2|[\d, ]*),?\s*[\])}]+""")
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "?", "#value!", "#ref!", "#div/0!", "#name?"}
_UNLABELLED = {"unsup", "unlabeled", "unlabelled"}


def several_remedy() -> str:
    return f"give {option('positive')}, a label to analyse against the rest"


def tidy_label(label: str) -> str:
    words = unicodedata.normalize("NFC", _INVISIBLE.sub("", label)).split()
    return " ".join(words).removeprefix(_FASTTEXT_PREFIX)


def with_target(corpus: Corpus, options: Options) -> Corpus:
    """The corpus with its labels made classes or numbers, and with the warnings that they deserve."""
    corpus = _renamed(corpus, _tidied(set(corpus.labels)))
    counts = Counter(corpus.labels)
    marks = set() if options.no_label in (None, "none") else {tidy_label(str(options.no_label))}
    unmarked = Counter({name: count for name, count in counts.items() if name not in marks})
    values = None if _are_listed_numbers(unmarked) and not options.target else amounts(unmarked, options)
    if values is not None:
        gaps = {name for name, value in values.items() if value != value}
        if gaps and options.no_label == "none":
            raise ValueError(f"the labels are numbers, but one is {min(gaps)!r}; drop that row or fill it in")
        corpus = _without(corpus, marks | gaps, "")
    elif options.no_label is None:
        corpus = _without(
            corpus, _marks(corpus) - {options.positive}, f"; {option('no_label', 'none')} keeps them"
        )
    else:
        corpus = _without(corpus, marks, "")
    if not corpus.labels:
        raise ValueError(
            f"no row of {corpus.name} has a label; fill the labels in, or give {option('label_column')}"
        )
    corpus = _as_classes(corpus, options) if values is None else _as_numbers(corpus, values, options)
    if empty := corpus.texts.count(""):
        warning = (
            f"kept {counted(empty, 'row')} with a label and an empty text; an empty text counts as a sample "
            "like any other, so remove such rows if their text was lost"
        )
        return replace(corpus, warnings=[*corpus.warnings, warning])
    return corpus


def _are_listed_numbers(counts: Counter[str]) -> bool:
    """In lists of numbered labels, such as 3,7, most rows have just one. Most have a decimal comma."""
    listed = [name for name in counts if "," in name and not re.fullmatch(r"\D*\d+(,\d\d\d)+(\.\d+)?", name)]
    return 0 < 2 * sum(counts[name] for name in listed) <= counts.total() and bool(_several(counts))


def _as_numbers(corpus: Corpus, values: dict[str, float], options: Options) -> Corpus:
    names = {name: repr(value + 0.0).removesuffix(".0") for name, value in values.items() if value == value}
    ends = " to ".join(names[end(names, key=values.__getitem__)] for end in (min, max))
    note = f"the labels are read as numbers, from {ends}"
    note += "" if options.target else f"; to make each value a class, give {option('target', 'classes')}"
    warnings = [
        f"the label {name!r} is read as {names[name]}; {to_change('decimal')}"
        for name in islice((name for name in names if "," in name and not options.decimal), 1)
    ]
    renamed = _renamed(corpus, names)
    return replace(renamed, target="number", notes=[*corpus.notes, note], warnings=corpus.warnings + warnings)


def _as_classes(corpus: Corpus, options: Options) -> Corpus:
    notes, warnings = [], []
    if options.merge_labels:
        alike = _alike(Counter(corpus.labels))
        corpus = _renamed(corpus, {name: names[0] for names in alike for name in names})
        notes += [f"merged the labels {listing(map(repr, names))}" for names in alike]
    counts = Counter(corpus.labels)
    several = _several(counts)
    if are_continuous(counts) and 2 * sum(n for name, n in counts.items() if "," in name) > counts.total():
        several = {}  # Decimal commas: in lists of numbered labels, most rows have just one.
    if options.positive is not None:
        corpus = _against_the_rest(corpus, counts, several, options)
        notes.append(f"the label {options.positive!r} is analysed against the rest")
    else:
        if several:
            rows = counted(sum(counts[name] for name in several), "row")
            seen = f"{rows} seem to have several labels, such as {listing(map(repr, several), 3)}"
            warnings.append(f"{seen}; each mix counts as a class, unless you {several_remedy()}")
        _refuse_non_classes(counts, f"{seen}; {several_remedy()}" if several else None)
        warnings += _doubts(counts, options)
        if len(counts) > 2 and not options.target and all(map(is_number, counts)):
            notes.append(
                f"the labels are read as {len(counts):,} classes; to read them as amounts, give "
                f"{option('target', 'number')}"
            )
        notes += _rare_classes(corpus, counts)
    return replace(corpus, notes=corpus.notes + notes, warnings=corpus.warnings + warnings)


def _renamed(corpus: Corpus, names: dict[str, str]) -> Corpus:
    return replace(corpus, labels=list(map(names.get, corpus.labels, corpus.labels)))


def _tidied(labels: Collection[str]) -> dict[str, str]:
    tidy = {label: tidy_label(label) for label in labels}
    # A column of whole numbers with a gap in it comes out of pandas as 1.0, 2.0.
    if all(_WHOLE.fullmatch(name) or "." not in name for name in tidy.values()):
        tidy = {label: name.partition(".")[0] for label, name in tidy.items()}
    spelling: dict[str, str] = {}
    for name in sorted(tidy.values(), key=lambda name: (not unicodedata.is_normalized("NFKC", name), name)):
        spelling.setdefault(unicodedata.normalize("NFKC", name), name)
    return {label: spelling[unicodedata.normalize("NFKC", name)] for label, name in tidy.items()}


def _marks(corpus: Corpus) -> set[str]:
    """The labels that evidently stand for none."""
    counts = Counter(corpus.labels)
    marks = {name for name in counts if name.casefold() in _UNLABELLED}
    if "-" in counts and "+" not in counts and len(counts) > 2:
        marks.add("-")
    if "-1" in counts:
        others = counts.keys() - marks - {"-1"}
        parts = {
            part for part, label in zip(corpus.split or (), corpus.labels, strict=False) if label != "-1"
        }
        marked = {
            part for part, label in zip(corpus.split or (), corpus.labels, strict=False) if label == "-1"
        }
        hidden = bool(marked - parts) and "train" in parts - marked
        named = len(others) > 1 and not any(re.search(r"\d", name) for name in others)
        # Classes counted from 0 have no -1, but a scale from -1 to 2 has, about as often as its other values.
        counted_off = len(others) > 2 and others == set(map(str, range(len(others))))
        rare = 2 * counts["-1"] <= min((counts[name] for name in others), default=0)
        if hidden or named or (counted_off and (rare or len(others) > 3)):
            marks.add("-1")
    return marks


def _without(corpus: Corpus, marks: set[str], remedy: str) -> Corpus:
    """The corpus without the rows whose label is one of these marks."""
    if marks.isdisjoint(corpus.labels):
        return corpus
    positions = corpus.positions or range(len(corpus.labels))
    left_out = [
        LeftOut(f"{corpus.name}, data row {position + 1}", f"{label!r} marks no label")
        for position, label in zip(positions, corpus.labels, strict=True)
        if label in marks
    ]
    kept = take(corpus, [row for row, label in enumerate(corpus.labels) if label not in marks])
    warnings = [warning + remedy for warning in left_out_warnings(left_out)]
    warnings += [
        f"the {part} rows have no labels" for part in sorted({*(corpus.split or ())} - {*(kept.split or ())})
    ]
    return replace(kept, left_out=corpus.left_out + left_out, warnings=corpus.warnings + warnings)


def _parts(label: str, separators: str) -> list[str]:
    if listed := _LISTED.fullmatch(label):
        return [part.strip(" '\"") for part in listed[1].split(",")]
    return [
        tidy_label(part)
        for part in re.split(rf"[{separators}{AND}]|{_FASTTEXT_PREFIX}", label)
        if part.strip()
    ]


def _several(names: Collection[str]) -> dict[str, list[str]]:
    """The labels that are lists, with their parts. The evidence: parts occur alone or in other lists."""
    found = {}
    lists = {name: parts for name in names if len(parts := _parts(name, ",;|")) > 1}
    uses = Counter(part for parts in lists.values() for part in parts)
    for name in names:
        if name in lists and any(mark in name for mark in (AND, _FASTTEXT_PREFIX)) | bool(
            _LISTED.fullmatch(name)
        ):
            found[name] = lists[name]
        elif name in lists and not re.fullmatch(r"\d,5", name):  # half a star, with a decimal comma
            if any(part in names for part in lists[name]) or all(uses[part] > 1 for part in lists[name]):
                found[name] = lists[name]
        elif len(parts := _parts(name, "#+/& ")) > 1 and all(part in names for part in parts):
            found[name] = parts
    return found


def _against_the_rest(
    corpus: Corpus, counts: Counter[str], several: dict[str, list[str]], options: Options
) -> Corpus:
    wanted = tidy_label(str(options.positive))
    key = _spelling if options.merge_labels else str
    parts = {name: {name, *several.get(name, ())} for name in counts}
    if several or wanted not in counts:
        parts = {name: {*own, *_parts(name, ",;|")} for name, own in parts.items()}
    hits = {name for name in counts if key(wanted) in map(key, parts[name])}
    if not hits:
        single = sorted({part for name in counts for part in several.get(name) or _parts(name, AND)})
        raise ValueError(
            f"no row has the label {wanted!r}; give {option('positive')} one of "
            f"{listing(map(repr, single), 30)}"
        )
    if len(hits) == len(counts):
        raise ValueError(
            f"every row has the label {wanted!r}, which leaves no rest; give {option('positive')} another"
        )
    missed = [
        name for name in counts if name not in hits and _spelling(wanted) in map(_spelling, parts[name])
    ]
    warnings = [
        f"{listing(map(repr, missed))} is counted among the other labels; to count it as {wanted!r}, give "
        f"{option('merge_labels')}"
    ] * bool(missed)
    corpus = _renamed(corpus, {name: wanted if name in hits else f"not {wanted}" for name in counts})
    return replace(corpus, warnings=corpus.warnings + warnings)


def _refuse_non_classes(counts: Counter[str], cause: str | None) -> None:
    rows, remedy = (
        counts.total(),
        f"choose another {option('label_column')}, or for amounts give {option('target', 'number')}",
    )
    found = (
        f"{len(counts):,} different values in {rows:,} rows, such as {listing(map(repr, list(counts)[:3]))}"
    )
    if several := next((name for name in counts if _FASTTEXT_PREFIX in name), None):
        raise ValueError(
            f"a row has several labels ({listing(map(repr, _parts(several, ',;|')))}); {several_remedy()}"
        )
    if 2 * sum(len(words := name.split()) > 2 * len(set(words)) for name in counts) > len(counts):
        raise ValueError(f"the labels look like a tag for each word, not classes: {found}; {remedy}")
    if rows >= 20 and len(counts) > 0.9 * rows:
        raise ValueError(cause or f"the labels look like ids or free text, not classes: {found}; {remedy}")
    check_limit("classes", len(counts), cause or f"the labels may be ids, with {found}; {remedy}")


def _spelling(name: str) -> str:
    return (
        re.sub(r"(?<=\D)[ _-]|\s", "", name.casefold().rstrip(".。")) if name[-1:] != "-" else name.casefold()
    )


def _alike(counts: Counter[str]) -> list[list[str]]:
    """The labels that differ only by case, spacing or a final period, the commonest first."""
    alike = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        alike[_spelling(name)].append(name)
    return [names for names in alike.values() if len(names) > 1]


def _doubts(counts: Counter[str], options: Options) -> list[str]:
    def shown(names: list[str]) -> str:
        return listing(f"{name!r} ({counts[name]:,})" for name in names)

    warnings = [
        f"the labels {shown(names)} differ only by case, spacing or a final period, and count as different "
        f"classes; to make them one, give {option('merge_labels')}"
        for names in _alike(counts)
    ]
    missing = [name for name in counts if name.casefold() in _MISSING | _UNLABELLED]
    if "-1" in counts and {"0", "1"} < counts.keys() and "-2" not in counts:
        missing += ["-1"] * (len(counts) > 3 or 10 * counts["-1"] < min(counts["0"], counts["1"]))
    if missing:
        remedy = "remove those rows" if options.no_label else f"give it as {option('no_label')}"
        warnings.append(f"counted as a class: {shown(missing)}; if that means no label, {remedy}")
    return warnings


def _rare_classes(corpus: Corpus, counts: Counter[str]) -> list[str]:
    """These are notes, since it is the analysis that warns of rare classes."""
    notes = []
    if (single := [name for name, count in counts.items() if count == 1]) and counts.total() > 4:
        notes.append(
            f"classes of a single row: {listing(map(repr, single))}; check for a misspelt label or a total"
        )
    if corpus.split is not None and "train" in corpus.split:
        seen = {label for label, part in zip(corpus.labels, corpus.split, strict=True) if part == "train"}
        if unseen := sorted(counts.keys() - seen):
            notes.append(f"no training row has the label {listing(map(repr, unseen))}")
    return notes
