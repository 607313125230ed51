"""Which column of a table names people or ids, and so is the groups rather than a feature.

New rows come from new people, but from the same towns and products. A column's name can tell which it holds.
Where the name does not, the content must: many values, with several rows each, whose labels agree.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibplane._types import Floats, Longs


def _nouns(text: str) -> re.Pattern[str]:
    """Matches a name whose last noun is one of these, as in "PatientID", "user_name" or "id of author"."""
    suffixes = "ids?|idx|identifier|uu?id|guid|no|nr|nbr|num|number|nummer|name|code|key|ref|hash|handle"
    return re.compile(rf"(?:^| )(?:{'|'.join(text.split())})s?(?: ?(?:{suffixes}))*$")


_PEOPLE = _nouns(
    "author writer user patient participant respondent person individual customer cust member student pupil "
    "employee worker speaker reviewer annotator rater sender poster player driver donor owner visitor buyer "
    "doctor caller login by screen.?name participant.label volunteer athlete applicant borrower learner "
    "subscriber uid mrn autor auteur autore usuario usuário utilisateur utente benutzer nutzer kunden? "
    "patienten paciente paziente"
)
# These are people only where the values are ids: a device may also be "tablet", and a subject "history".
_PEOPLE_IF_IDS = _nouns(
    "subject subj client account household family session device email cliente child candidate animal mouse"
)
_PLACES_AND_THINGS = _nouns(
    "town city village municipality county district region state province country neighbou?rhood location "
    "place zip postal post street airport station site route store shop branch merchant company product item "
    "sku asin upc ean isbn part article brand model make category type kind genre topic language department "
    "course occupation job age year hometown suburb borough area zone origin destination warehouse plant "
    "vendor supplier manufacturer carrier drug diagnosis species breed dish game app title "
    "stadt ort wohnort plz ville ciudad cidade città produkt artikel produit producto produto prodotto"
)
# These may name anything, so the labels must tell. But they need not tell as clearly as under other names.
_MAY_BE_PEOPLE = re.compile(r"[ps]? ?id|(?:full ?|last ?|sur|nick)?name")
# "Age of driver" and "visits per customer" describe a person, where "id of author" names one.
_DESCRIBES = re.compile(r"(?!(?:id|name|code) of ).+ (?:of|per) ")
# A number, a digit beside a letter, or an @, as in "u0412", "P-17", a hash or an e-mail address.
_ID = re.compile(r"\S*(?:[^\W\d]\S*\d|\d\S*[^\W\d]|@)\S*|[^\W\d]+ #?\d+|\d[\d-]*")

_FEWEST_PEOPLE = 10  # two for each of five folds
_FEWEST_GROUPS = 5  # one for each fold; so few are people only if their labels show it
_FEWEST_UNNAMED = 30  # a column of fewer values, with no telling name, is more likely a list of categories
_LARGEST_SHARE = 0.2  # of the rows, for one value of such a column
# So many of the rows must repeat an earlier row's value. Where the name tells, a few are enough.
_RECURRING_SHARE, _RECURRING_IF_NAMED = 0.2, 0.02
# How well the labels of one value's rows must agree, from 0 (by chance) to 1 (always). A label that is the
# person's own, but is wrong in one row of ten, has 0.64. Words may well be towns, so they need more than ids.
_AGREEMENT_OF_IDS, _AGREEMENT_OF_WORDS = 0.3, 0.8
_LONGEST_NAME = 5  # words, on average; longer values are texts
_DESCRIBING_COLUMNS = 4  # rows that agree in fewer may still differ in a text beside them
_CHANCE_ERRORS = 3.0  # standard errors


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _agreement(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Between the labels of pairs of rows: Cohen's kappa for classes, and the correlation for ranks."""
    both = np.append(first, second)
    if both.dtype.kind == "f":
        observed, by_chance = np.mean(np.square(first - second)), 2 * both.var()
    else:
        observed, by_chance = np.mean(first != second), 1 - np.square(np.bincount(both) / len(both)).sum()
    return float(1 - observed / by_chance) if by_chance > 0 else 0.0


def _labels_follow(values: Floats, are_ids: bool, are_numbers: bool, labels: NDArray[Any]) -> bool:
    """Whether the rows of one value share their label, as those of one person do."""
    order = np.lexsort((np.random.default_rng(0).random(len(values)), values))
    same, before, after = np.diff(values[order]) == 0, labels[order[:-1]], labels[order[1:]]
    if not same.any():
        return False
    within = _agreement(before[same], after[same]) - 1 / np.sqrt(same.sum())  # less its standard error
    # An amount that tells the label, such as an age, gives like labels to like values too. An id does not.
    between = _agreement(before[~same], after[~same]) if are_numbers else 0
    is_amount = between > min(within / 2, _CHANCE_ERRORS / np.sqrt(np.sum(~same)))
    return bool(within > (_AGREEMENT_OF_IDS if are_ids else _AGREEMENT_OF_WORDS) and not is_amount)


def _comparable(labels: Any) -> Floats | Longs:
    """Classes as whole numbers, and a numeric label as its ranks, which no wild value can sway."""
    given = np.asarray(labels)
    _, numbers, counts = np.unique(given, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[numbers] if given.dtype.kind == "f" else numbers


def _are_first(columns: list[NDArray[Any]]) -> NDArray[np.bool_]:
    """Which rows equal no earlier one."""
    _, first = np.unique(np.nan_to_num(np.column_stack(columns)), axis=0, return_index=True)
    return np.isin(np.arange(len(columns[0])), first)


def find_groups(columns: Iterable[tuple[str, NDArray[Any], Sequence[str] | None]], labels: Any) -> str | None:
    """The name of the column that holds recurring people or ids, if one does.

    A column is its name, its values and its levels. With levels, the values are indices into them, and -1 is
    missing. Without, they are numbers, and NaN is missing. `labels` are floats only if the label is a number.
    Of several such columns, one whose rows share their label comes first, then one with a telling name, and
    then the one with the fewest values.
    """
    columns, comparable, found = list(columns), _comparable(labels), []
    for name, given, levels in columns:
        known = ~np.isnan(given) if levels is None else given >= 0
        values, words = given[known], _words(name)
        distinct, counts = np.unique(values, return_counts=True)
        repeating = 1 - len(distinct) / max(len(values), 1)
        if len(distinct) < _FEWEST_GROUPS or repeating < _RECURRING_IF_NAMED or (distinct % 1).any():
            continue
        shown = [levels[int(code)] for code in distinct[:: 1 + len(distinct) // 1000]] if levels else ["0"]
        if np.mean([len(level.split()) for level in shown]) > _LONGEST_NAME:
            continue
        are_ids = bool(np.mean([bool(_ID.fullmatch(level)) for level in shown]) > 0.9)
        spread = counts.max() <= _LARGEST_SHARE * len(values)
        named = _PEOPLE.search(words) or (are_ids and spread and _PEOPLE_IF_IDS.search(words))
        # Whole numbers under a plural, such as "visitors", count people and do not name them.
        if named and (levels or not words.endswith("s")) and not _DESCRIBES.match(words):
            many = len(distinct) >= _FEWEST_PEOPLE
            follow = _labels_follow(values, many, not levels, comparable[known])
            if follow or many:
                found.append((not follow, 0, len(distinct), name))
            continue
        suggested = bool(_MAY_BE_PEOPLE.fullmatch(words))
        if levels and are_ids:  # One busy person must not hide the others.
            known &= ~np.isin(given, distinct[counts > _LARGEST_SHARE * len(values)])
        if (
            (spread or (levels and are_ids))
            and (suggested or repeating >= _RECURRING_SHARE)
            and len(distinct) >= (_FEWEST_PEOPLE if suggested else _FEWEST_UNNAMED)
            and not _PLACES_AND_THINGS.search(words)
            and _labels_follow(given[known], are_ids or suggested, not levels, comparable[known])
        ):
            # Copies of a row share their label too, which must not make ids of a column of amounts.
            if not levels and len(columns) >= _DESCRIBING_COLUMNS:
                known &= _are_first([own for _, own, _ in columns])
            if _labels_follow(given[known], are_ids or suggested, not levels, comparable[known]):
                found.append((False, 1, len(distinct), name))
    return min(found)[-1] if found else None
