import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.stats

from ibplane import _samples
from ibplane.datasets import as_corpus, describe


@pytest.mark.parametrize("column", [list, tuple, iter, np.array, pd.Series, pd.Categorical, pl.Series])
def test_columns_of_any_library(column):
    corpus = as_corpus(column(["a", "", " c "]), column([1, 0, 1]), column(["Train", "valid", "test"]))
    assert (corpus.texts, corpus.labels) == (["a", "", " c "], ["1", "0", "1"])
    assert corpus.split == ["train", "dev", "test"]
    assert {type(value) for value in corpus.texts + corpus.labels} == {str}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([" a  b", "a\u00a0b\u200b", "ａ b"], ["a b"] * 3),
        (["cafe\u0301", "café"], ["café"] * 2),
        (["m²", "km"], ["m²", "km"]),
        (["01", "1", "1.0"], ["01", "1", "1"]),
        (["1.0", "1.10", "1.1"], ["1", "1.10", "1.1"]),
        (np.array([1, 0.1, -0.0], np.float32), ["1", "0.1", "0"]),
        (np.array([True, False]), ["True", "False"]),
        ([b"a", ("b", 1)], ["a", "('b', 1)"]),
    ],
)
def test_labels_become_classes(labels, classes):
    assert as_corpus(["text"] * len(classes), labels).labels == classes


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("ab", "xy"), TypeError, "of type str"),
        (({"a", "b"}, [0, 1]), TypeError, "of type set"),
        ((["a", 2], [0, 1]), ValueError, "text 1 is 2"),
        ((["a", "b"], [0]), ValueError, "labels has 1 entries for 2 samples"),
        (([], []), ValueError, "no samples"),
        ((["a", None], [0, 1]), ValueError, "text 1 is None"),
        ((["a", "b"], [0, np.nan]), ValueError, r"labels\[1\] is missing"),
        ((["a", "b"], pd.array([0, None])), ValueError, r"labels\[1\] is missing"),
        ((["a", "b"], ["x", " "]), ValueError, r"labels\[1\] is missing"),
        ((["a", "b"], [[0, 1], [1, 0]]), ValueError, "several values"),
        ((["a"], [0], ["holdout"]), ValueError, "'holdout'"),
    ],
)
def test_bad_python_input(arguments, error, message):
    with pytest.raises(error, match=message):
        as_corpus(*arguments)


def test_the_summary_of_a_counted_corpus():
    summary = describe(as_corpus(list("aaabbc"), list("yxxyyy"), ["train", "train", "test"] * 2, "toy"))
    assert json.loads(json.dumps(summary, allow_nan=False)) == {
        "name": "toy",
        "rows": 6,
        "target": "classes",
        "label_range": None,
        "classes": {"x": 2, "y": 4},
        "label_entropy": pytest.approx(scipy.stats.entropy([2, 4], base=2)),
        "duplicates": 3,
        "conflicts": 1,
        "splits": {"train": 4, "test": 2},
        "split_overlap": {"train/test": 1},
        "subset": None,
        "dimensions": None,
        "groups": None,
        "group_overlap": {},
    }
    assert list(summary["classes"]) == ["x", "y"]


def test_importing_loads_no_parser():
    heavy = {"pyarrow", "openpyxl", "pooch", "chardet", "scipy.sparse", "scipy.special"}
    code = f"import sys, ibplane.datasets; print({heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_new_kind_of_sample_needs_no_change_here(monkeypatch):
    class Bags(list, _samples.Samples):
        kind, noun, dimensions = "bags", "bag", None
        accepts = staticmethod(lambda given: isinstance(given[0], frozenset))

        @classmethod
        def of(cls, given):
            bags = cls()
            bags.extend(given)
            return bags

        def keys(self):
            return self

    monkeypatch.setattr(_samples._kinds, "KINDS", [Bags, *_samples.KINDS])
    corpus = as_corpus([frozenset("ab"), frozenset("c"), frozenset("ba")], ["x", "y", "y"])
    assert corpus.labelled().samples.kind == "bags"
    assert (describe(corpus)["duplicates"], describe(corpus)["conflicts"]) == (1, 1)
    assert repr(corpus) == "<Corpus 'data': 3 bags, 2 classes>"
