"""Which column holds people, and which a town, a product or an amount."""

import numpy as np
import pytest

from ibplane._samples import find_groups

RNG = np.random.default_rng(0)
VALUE = RNG.permutation(1200) // 8
OWN = RNG.integers(2, size=150)[VALUE]  # each value has a coin-flip label
MOSTLY_OWN = OWN ^ (RNG.random(1200) < 0.1)
UNRELATED = RNG.integers(2, size=1200)
WORDS = ["".join(RNG.choice(list("abcdefgh"), 8)) for _ in range(150)]
IDS = [f"u{number:04}" for number in range(150)]


def found(name, levels, labels, values=VALUE):
    return find_groups([(name, values if levels else values.astype(float), levels)], labels) == name


@pytest.mark.parametrize("name", ["author", "user_id", "PatientID", "patient no.", "USERNAME", "Posted by"])
@pytest.mark.parametrize("levels", [WORDS, IDS, None])
def test_a_column_named_for_people_is_the_groups(name, levels):
    assert found(name, levels, UNRELATED)


@pytest.mark.parametrize(("levels", "labels"), [(WORDS, OWN), (IDS, MOSTLY_OWN), (None, MOSTLY_OWN)])
def test_under_any_other_name_the_labels_tell(levels, labels):
    assert found("wer", levels, labels)
    assert found("wer", levels, RNG.normal(size=150)[VALUE] + RNG.normal(0, 0.1, 1200))
    assert not found("wer", levels, UNRELATED)


@pytest.mark.parametrize("name", ["town", "Home City", "product_id", "ZIP code", "user_country"])
@pytest.mark.parametrize("levels", [WORDS, IDS, None])
def test_a_town_or_a_product_stays_a_feature(name, levels):
    assert not found(name, levels, OWN)


@pytest.mark.parametrize(
    ("name", "levels", "labels", "values"),
    [
        ("Ort", WORDS, MOSTLY_OWN, VALUE),
        ("Age_of_Driver", None, UNRELATED, VALUE),
        ("device", WORDS, UNRELATED, VALUE),
        ("message", [f"{word} " * 8 for word in WORDS], OWN, VALUE),
        ("weight", None, VALUE > 70, VALUE),
        ("visitors", None, UNRELATED, VALUE),
        ("customer", WORDS, VALUE % 3, VALUE % 3),
        ("user", None, OWN, np.arange(1200)),
    ],
    ids=[
        "words with noisy labels",
        "a measure of a person",
        "kinds of device",
        "texts",
        "an amount",
        "a count of people",
        "few values",
        "no value recurs",
    ],
)
def test_other_columns_stay_features(name, levels, labels, values):
    assert not found(name, levels, labels, values)


@pytest.mark.parametrize(("name", "people"), [("speaker", 6), ("pid", 20), ("Name", 12), ("Kunden-Nr", 12)])
def test_a_few_people_with_labels_of_their_own_are_the_groups(name, people):
    assert found(name, WORDS, VALUE % people % 2, VALUE % people)


def test_people_are_found_beside_one_with_many_rows_and_among_many_with_one():
    assert found("wer", IDS, np.where(VALUE < 60, 0, OWN), np.where(VALUE < 60, 0, VALUE))
    assert found("user", None, UNRELATED, np.where(VALUE < 20, VALUE, 150 + np.arange(1200)))


@pytest.mark.parametrize("name", ["patient", "wer"])
def test_the_people_who_have_the_label_come_before_those_who_gave_it(name):
    columns = [("annotator", RNG.integers(12, size=1200), WORDS), (name, VALUE, IDS)]
    assert find_groups(columns, OWN) == name


def test_copies_make_no_ids_of_a_column_of_amounts():
    amounts = RNG.integers(10**5, size=(4, 150)).astype(float)
    assert find_groups([(f"c{at}", own[VALUE], None) for at, own in enumerate(amounts)], OWN) is None
