"""The choice by cost, on a plane whose numbers are set by hand."""

import re
from dataclasses import replace

import numpy as np
import pytest

from ibplane import plot_plane
from ibplane.analysis import ColumnInformation, Whole
from ibplane.reporting import summary
from tests.reporting.results import decided_result, held_out_path, with_plane

# Stored bits, validation complexity and validation relevance at the sizes 2, 4 and 8. The whole vector has 1.
CODES = {
    "pq": ([4, 16, 32], [2, 6, 20], [0.5, 0.97, 0.99], {}),
    "rq": ([4, 8, 64], [4, 8, 30], [0.6, 0.96, 0.98], {}),
    "posterior": ([1, 2, 3], [1, 2, 3], [0.7, 0.99, 1.0], {"uses_labels": True}),
    "hashing": ([2, 4, 8], [2, 7, 8], [0.2, 0.97, 0.97], {"takes": "texts"}),
    "unsized": (None, [1, 9, 12], [0.1, 0.99, 0.99], {}),
}


def result_with(**settings):
    paths = {
        name: replace(
            held_out_path(1),
            stored_bits=stored,
            validation_complexity=np.array(complexity, float),
            validation_relevance=np.array(relevance),
            **{"uses_labels": False, "takes": "vectors", **facts},
        )
        for name, (stored, complexity, relevance, facts) in CODES.items()
    }
    whole = Whole(relevance=0.625, accuracy=0.9, validation_relevance=1.0)
    result = with_plane(decided_result(list(CODES), vectors=True), schemes=paths, whole=whole)
    result = replace(result, settings={"keep": 0.95, **settings})
    return with_plane(result, recommendations=result.recommend())


def chosen(result, **limits):
    return {need: (one.scheme, one.stored_bits) for need, one in result.recommend(**limits).items()}


def test_fewest_bytes_is_by_storage_on_validation_rows_among_label_free_codes_of_the_vectors():
    found = chosen(result_with())
    assert found == {"smallest": ("posterior", 2), "label-free": ("pq", 16), "fewest-bytes": ("rq", 8)}


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"keep": 0.965}, ("pq", 16)),
        ({"keep": 0.985}, ("pq", 32)),
        ({"keep": 0.4}, ("rq", 8)),  # half a byte takes a whole one, and so the better code of one byte wins
        ({"keep": 0.965, "max_bytes": 1}, None),
        ({"keep": 1}, None),
    ],
)
def test_the_share_and_the_most_bytes_decide(limits, expected):
    assert chosen(result_with(), **limits).get("fewest-bytes") == expected
    assert chosen(result_with(**limits)) == chosen(result_with(), **limits)


def test_every_code_of_a_table_competes_for_the_fewest_bytes():
    column = ColumnInformation(
        column="age", alone=0.5, alone_interval=(0.4, 0.6), lost_without=0.5, lost_without_interval=(0.4, 0.6)
    )
    assert chosen(with_plane(result_with(), columns=[column]))["fewest-bytes"] == ("posterior", 2)


@pytest.mark.parametrize(("accuracy", "expected"), [(0.8, ("posterior", 2)), (0.6, None)])
def test_on_few_rows_a_code_is_recommended_if_its_predictions_are_clearly_good(accuracy, expected):
    result = result_with()
    plane = result.planes["held-out"]
    path = replace(plane.schemes["posterior"], relevance_low=np.full(3, -0.1), accuracy=np.full(3, accuracy))
    doubted = replace(plane.reference, informative=False)
    few = {
        "schemes": plane.schemes | {"posterior": path},
        "majority": 0.5,
        "method": {"bootstrap_units": 100},
    }
    assert chosen(with_plane(result, reference=doubted, **few)).get("smallest") == expected


def test_the_most_bytes_bind_every_need():
    assert all(stored <= 8 for _, stored in chosen(result_with(), max_bytes=1.9).values())


@pytest.mark.parametrize("limits", [{"keep": 95}, {"keep": 0}, {"keep": np.nan}, {"max_bytes": 0.5}])
def test_limits_that_mean_nothing_are_refused(limits):
    with pytest.raises(ValueError, match="must be"):
        result_with().recommend(**limits)


@pytest.mark.parametrize(
    ("settings", "headline"),
    [
        (
            {},
            "Use rq at size 4: accuracy 80.0%. Each sample then takes 1 byte. It keeps 80% of the whole "
            "vector's relevance.",
        ),
        (
            {"keep": 0.995, "max_bytes": 2},
            "Without reading labels, no code of at most 2 bytes keeps 99.5% of the whole "
            "vector's relevance on validation rows. The nearest is pq at size 4:",
        ),
    ],
)
def test_the_headline_answers_how_few_bytes_keep_the_share(settings, headline):
    assert re.sub(r"\s+", " ", summary(result_with(**settings)).split("\n\n")[1]).startswith(headline)


def test_the_plane_by_stored_bytes_shows_the_share_to_keep():
    (ax,) = plot_plane(result_with(keep=0.8), x="stored-bytes").axes
    (line,) = (one for one in ax.lines if one.get_label() == "80% of the whole vector")
    assert set(line.get_ydata()) == {0.5}
