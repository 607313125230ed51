"""A kind of sample and a scheme of it work in `Encoder` once each is in its list."""

import numpy as np

from ibplane import _samples
from ibplane._files import Archive
from ibplane.schemes import BuiltIn, Code, Encoder, _registry, default_schemes


class Sets(_samples.Memory, list):
    kind, dimensions = "sets", None

    def __init__(self, rows):
        _samples.Memory.__init__(self)
        self.extend(rows)

    @classmethod
    def accepts(cls, given):
        return isinstance(given[0], set)

    @classmethod
    def of(cls, given):
        return cls(given)

    def views(self):
        return {"sets": self}


class HoldsTheLeast(BuiltIn):
    name = family = "least"
    takes, uses_labels = "sets", False

    def fit(self, samples, labels):
        self.least = min(set().union(*samples))

    def encode(self, samples, size):
        return Code(np.array([[self.least in one] for one in samples]))

    def columns(self, size):
        return [f"holds {self.least}"]

    def state(self, size):
        return Archive({"least": self.least}, {})

    def restore(self, state, size):
        self.least = state.header["least"]


def test_a_new_kind_is_fitted_saved_and_coded(request, tmp_path):
    _samples.KINDS.insert(0, Sets)
    _registry.SCHEMES.append(HoldsTheLeast)
    request.addfinalizer(lambda: (_samples.KINDS.remove(Sets), _registry.SCHEMES.remove(HoldsTheLeast)))
    Encoder("least").fit([{3, 5}, {4}]).save(tmp_path / "encoder")
    assert Encoder.load(tmp_path / "encoder").transform([{4}, {3, 9}]).tolist() == [[0], [1]]
    assert default_schemes(["sets"]) == ["least"]
