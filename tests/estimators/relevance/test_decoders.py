"""A fitted decoder is the one that was measured, codes each row by itself, and survives being stored."""

import numpy as np
import pytest
from scipy import sparse

from ibplane._files import archive_bytes, read_archive
from ibplane._samples import Target
from ibplane.estimators import Code, estimate_held_out, fit_decoder, restore_decoder

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 16))
TARGET = Target.of(np.digitize(X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * RNG.normal(size=900), [-0.5, 0.5]))
LEVELS = np.rint(30 * X).clip(-127, 127).astype(np.int8)
SPELLINGS = {
    "bits": (X > 0, None),
    "repeating bits": (X[:, :3] > 0, None),
    "packed bits": (np.packbits(X > 0, axis=1), None),
    "signed levels": (LEVELS, None),
    "categories": (np.array([7, 0, 300, 5])[np.digitize(X[:, :2], [-1, 0, 1])], None),
    "hashed": (sparse.hstack([X > 1.2, sparse.csr_matrix((900, 2000), dtype=bool)], "csr"), None),
    "sparse counts": (sparse.csr_matrix(np.floor(2 * X - 2).clip(0)), None),
    "with vectors": (LEVELS, LEVELS / 30),
}


@pytest.mark.parametrize("flexible", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_stored_decoder_gives_the_losses_that_were_measured(spelling, flexible, tmp_path):
    values, vectors = SPELLINGS[spelling]

    def code(rows):
        return Code(values[rows], None if vectors is None else vectors[rows])

    measured, _ = estimate_held_out(code(np.s_[:]), TARGET, 600, 150, flexible=flexible)
    fitted = fit_decoder(code(np.s_[:750]), TARGET.take(np.s_[:750]), 600, 150, flexible=flexible).decoder
    (tmp_path / "file").write_bytes(archive_bytes("decoder", 1, fitted.state()))
    stored = restore_decoder(read_archive(tmp_path / "file", "decoder", 1))
    one_by_one = np.vstack([stored.probabilities(code(np.s_[row : row + 1])) for row in range(750, 790)])
    assert TARGET.take(np.s_[750:790]).loss(one_by_one) == pytest.approx(measured.label_loss[:40], abs=1e-5)
    assert one_by_one.sum(axis=1) == pytest.approx(1)


def test_a_value_never_seen_has_probabilities():
    values = SPELLINGS["categories"][0]
    decoder = fit_decoder(values, TARGET, 700, len(TARGET) - 700).decoder
    assert decoder.probabilities([[9999, -4], [1, 1]]).sum(axis=1) == pytest.approx(1)


def test_a_stored_decoder_of_a_number_keeps_its_shape(tmp_path):
    """A label with a curved trend, a changing spread and many zeros needs every part of the blend."""
    noise, chance = np.random.default_rng(1).normal(size=(2, 900))
    y = np.exp(X[:, :6].clip(0).sum(axis=1) + noise * (X[:, 6] > 0)) * (chance > X[:, 7] - 1)
    target = Target.of(y, "number")
    measured, _ = estimate_held_out(LEVELS, target, 600, 150, flexible=True)
    fitted = fit_decoder(LEVELS[:750], target.take(np.s_[:750]), 600, 150, flexible=True).decoder
    assert {"shape", "trees"} <= {member.name for member in fitted.members}
    (tmp_path / "file").write_bytes(archive_bytes("decoder", 1, fitted.state()))
    stored = restore_decoder(read_archive(tmp_path / "file", "decoder", 1))
    losses = target.take(np.s_[750:]).loss(stored.probabilities(LEVELS[750:]))
    assert losses == pytest.approx(measured.label_loss, abs=1e-5)
