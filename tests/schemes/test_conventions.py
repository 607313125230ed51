"""An encoder behaves as scikit-learn's own transformers do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks as checks

from ibplane.datasets import make_demo
from ibplane.schemes import Encoder, as_scheme

VECTORS = np.random.default_rng(0).normal(size=(200, 4))


@pytest.mark.parametrize("output", ["dense", "decoded"])
@pytest.mark.parametrize(
    "check",
    [
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_get_feature_names_out_error,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
    ],
)
def test_names_pass_the_checks_of_scikit_learn(check, output):
    check("Encoder", Encoder("scalar", 4, output=output, columns_as="vectors"))


@pytest.mark.parametrize("output", ["dense", "sparse", "decoded"])
def test_a_pipeline_inverts_what_it_transformed_and_passes_names_on(output):
    pipeline = make_pipeline(StandardScaler(), Encoder("scalar", 8, output=output))
    frame = pd.DataFrame(VECTORS, columns=list("abcd"))
    assert np.abs(pipeline.inverse_transform(pipeline.fit_transform(frame)) - VECTORS).mean() < 0.02
    assert (pipeline.get_feature_names_out().tolist() == list("abcd")) == (output == "decoded")


def test_a_pipeline_names_the_columns_of_a_frame_whose_id_was_left_out():
    frame = pd.DataFrame(VECTORS, columns=list("abcd")).assign(id=range(len(VECTORS)))
    encoder = Encoder("scalar", 8, output="decoded").fit(frame)
    assert encoder.get_feature_names_out(frame.columns).tolist() == list("abcd")


def test_only_a_quantiser_has_an_inverse():
    has = [hasattr(Encoder(name), "inverse_transform") for name in ("pca", "posterior", "tree", "bpe")]
    assert has == [True, False, False, False]


def test_the_inverse_of_a_table_has_its_own_columns():
    ages = np.where(VECTORS[:, 0] > 1, np.nan, (40 + 9 * VECTORS[:, 1]).round())
    frame = pd.DataFrame({"plan": np.where(VECTORS[:, 2] > 0, "pro", "basic"), "age": ages})
    encoder = Encoder("scalar", 8).fit(frame)
    plans, back = encoder.inverse_transform(encoder.transform(frame)).T
    assert plans.tolist() == frame["plan"].tolist()
    assert back.tolist() == pytest.approx(ages, abs=1, nan_ok=True)


@pytest.mark.parametrize(("name", "size"), [("words-chi2", 16), ("lzw-posterior", 4), ("bpe", 16)])
def test_the_listed_size_of_an_encoder_is_that_of_its_file(tmp_path, name, size):
    demo = make_demo(150)
    Encoder(name, size).fit(demo.texts, demo.labels).save(tmp_path / "file")
    scheme = as_scheme(name, [size])
    scheme.fit(demo.texts, np.unique(demo.labels, return_inverse=True)[1])
    assert scheme.encoder_bytes(size) == pytest.approx((tmp_path / "file").stat().st_size, abs=60)
