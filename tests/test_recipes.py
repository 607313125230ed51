"""The recipes of docs/architecture.md work as written: new classes, and one line in each list."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from ibplane import analyze, load_result
from ibplane._files import Archive
from ibplane._learning import fit_probe
from ibplane._references import _blend as references
from ibplane._samples import KINDS, Samples, Target
from ibplane._types import Floats
from ibplane.estimators import Code, fit_decoder, held_out_information, restore_decoder
from ibplane.estimators.relevance._blend import DECODERS
from ibplane.reporting import write_outputs
from ibplane.schemes import BuiltIn, Encoder
from ibplane.schemes._registry import SCHEMES


@pytest.fixture
def listed():
    """Adds an entry to one of the package's lists, for one test."""
    added = []

    def add(entries, entry, at):
        entries.insert(at, entry)
        added.append((entries, entry))

    yield add
    for entries, entry in added:
        entries.remove(entry)


@dataclass(frozen=True)
class Parity:
    """Counts the labels of the codes with an even sum, and of those with an odd one."""

    name: ClassVar[str] = "parity"
    log_counts: Floats

    @classmethod
    def fit(cls, training, earlier):
        counts = np.ones((2, training.target.n_classes))
        np.add.at(
            counts, (training.codes.values[: training.n_fit].sum(axis=1) % 2, training.fitting_labels), 1
        )
        yield cls(np.log(counts))

    def logits(self, codes):
        return self.log_counts[codes.values.sum(axis=1) % 2]


def test_a_new_decoder_is_measured_and_stored(listed):
    bits = np.random.default_rng(0).integers(2, size=(900, 30))
    labels = bits.sum(axis=1) % 2
    assert held_out_information(bits, labels, n_fit=600, n_validation=150).relevance < 0.05
    listed(DECODERS, Parity, len(DECODERS))
    assert held_out_information(bits, labels, n_fit=600, n_validation=150).relevance > 0.95
    stored = restore_decoder(fit_decoder(bits[:750], Target.of(labels[:750]), 600, 150).decoder.state())
    assert np.array_equal(stored.probabilities(bits[750:]).argmax(axis=1), labels[750:])


ITEMS = 12


class Baskets(Samples):
    """Each sample is a set of items, numbered from 0."""

    kind, noun, variable, dimensions = "baskets", "basket", "baskets", None

    def __init__(self, sets):
        self.sets = [*map(frozenset, sets)]

    @classmethod
    def accepts(cls, given):
        return isinstance(given, list) and isinstance(given[0], set | frozenset)

    @classmethod
    def of(cls, given):
        return cls(given)

    @classmethod
    def joined(cls, parts):
        return cls(one for part in parts for one in part.sets)

    def __len__(self):
        return len(self.sets)

    def take(self, rows):
        return Baskets(self.sets[row] for row in rows)

    def plain(self):
        return self.sets

    keys = plain

    def content(self):
        return (bytes([*sorted(one), ITEMS]) for one in self.sets)

    def previews(self, rows):
        return [str(sorted(self.sets[row])) for row in rows]

    def holds(self, items):
        return np.array([[item in one for item in range(items)] for one in self.sets], np.uint8)


class BasketModels:
    name = "items"

    def views(self, baskets):
        return {"items": baskets.holds(ITEMS)}

    def learners(self, views, target, rng, flexible):
        def learn(rows):
            probe = fit_probe(views["items"], target, rows)
            return lambda other: probe.logits(other["items"])

        return [learn]

    def space(self, baskets, rng):
        return baskets.holds(ITEMS).astype(float)


class FirstItems(BuiltIn):
    name = family = "first-items"
    takes, uses_labels, size_unit, default_sizes = "baskets", False, "items", (1, 2, 4)

    def fit(self, baskets, labels):
        pass

    def encode(self, baskets, size):
        return Code(baskets.holds(size), stored_bits=size)

    def columns(self, size):
        return [f"item {item}" for item in range(size)]

    def state(self, size):
        return Archive({}, {})

    def restore(self, state, size):
        pass


def test_a_new_kind_of_sample_is_analysed_reported_and_encoded(listed, monkeypatch, tmp_path):
    listed(KINDS, Baskets, 0)
    monkeypatch.setitem(references.MODELS, "baskets", BasketModels())
    listed(SCHEMES, FirstItems, len(SCHEMES))
    baskets = [
        set(np.flatnonzero(row).tolist()) for row in np.random.default_rng(0).integers(2, size=(300, ITEMS))
    ]
    result = analyze(baskets, [1 in basket for basket in baskets], n_jobs=1)
    assert result.planes["held-out"].schemes["first-items"].relevance == pytest.approx([0, 1, 1], abs=0.06)
    write_outputs(result, tmp_path)
    best = load_result(tmp_path / "result.json").recommend()["smallest"]
    Encoder(best.scheme, best.size).fit(baskets).save(tmp_path / "encoder")
    assert Encoder.load(tmp_path / "encoder").transform([{1, 5}, {0}]).tolist() == [[0, 1], [1, 0]]
