import json
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ibplane
from ibplane import LayerResult, analyze_layers, ib_boundary, load_result

ESTIMATORS = ["binned", "kde", "held-out"]
Y = np.arange(80) % 2
H = np.random.default_rng(0).normal(size=(80, 4)) + Y[:, None]
JOINT = [[45, 5], [5, 45]]


def training(steps=(0, 5, 20)):
    for step in steps:
        yield step, {"wide": np.tanh(H * (1 + step)), "narrow": H[:, :1] + step * Y[:, None]}


def tables(found):
    return np.array([found.complexity, found.relevance])


@pytest.mark.parametrize("options", [{}, {"bin_range": (-9, 9)}, {"progress": True}, {"n_jobs": 2}], ids=str)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_step_is_held_while_the_next_is_made(estimator, options):
    earlier = []

    def made():
        earlier.append(weakref.ref(activity := H.copy()))
        return {"h": activity}

    def snapshots():
        for step in range(3):
            assert not any(one() is not None for one in earlier)
            yield step, made()

    assert analyze_layers(snapshots(), Y, estimator, **{"n_jobs": 1, **options}).steps == [0, 1, 2]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_generator_that_reuses_its_arrays_gives_the_numbers_of_a_list_on_any_threads(estimator):
    def reusing():
        buffers = {"narrow": np.empty((80, 1)), "wide": np.empty((80, 4))}
        for step, layers in training():
            for name, values in layers.items():
                buffers[name][:] = values
            yield step, {name: buffers[name] for name in (buffers if step else layers)}

    listed = list(training())
    expected = analyze_layers(listed, Y, estimator, n_jobs=1)
    assert np.array_equal(tables(analyze_layers(reusing(), Y, estimator, n_jobs=2)), tables(expected))
    assert (expected.layers, expected.complexity.shape) == (["wide", "narrow"], (2, 3))
    assert np.array_equal(listed[1][1]["wide"], np.tanh(6 * H))


def test_the_seed_decides_the_folds():
    one, again, other = (tables(analyze_layers(training([0]), Y, rng=seed)) for seed in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


def test_steps_are_put_in_order_of_time():
    found = analyze_layers(training([np.int64(10), 0.5, 2.0]), Y, "binned")
    assert json.dumps(found.steps) == "[0.5, 2, 10]"
    assert np.array_equal(tables(found), tables(analyze_layers(training([0.5, 2, 10]), Y, "binned")))


@pytest.mark.parametrize("estimator", ["binned", "kde"])
def test_any_shape_and_container(estimator):
    whole = np.round(2 * H)
    frozen = whole.copy()
    frozen.flags.writeable = False
    forms = [whole, whole.reshape(80, 2, 1, 2), whole.tolist(), np.asfortranarray(whole), frozen]
    forms += [whole.astype(kind) for kind in ("int8", "int64", "float16", ">f4")]
    forms += [pd.DataFrame(whole), sparse.csr_matrix(whole)]
    found = analyze_layers(
        iter([(0, dict(enumerate(forms)))]), pd.Series(Y).map({0: "no", 1: "yes"}), estimator
    )
    assert np.ptp(tables(found), axis=1).max() == 0


def with_nan(row):
    values = H.copy()
    values[row, 2] = np.nan
    return values


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("second", "message"),
    [
        ((7, {"g": H}), "step 7 lacks layer 'h' and adds layer 'g'"),
        ((7, {"h": H[:79]}), r"step 7, layer 'h' has shape \(79, 4\), and there are 80 labels"),
        ((7, {"h": H[:, :3]}), "step 7, layer 'h' has 3 units where it had 4"),
        ((7, {"h": with_nan(11)}), "step 7, layer 'h' holds NaN or infinity, first in row 12"),
        ((7, {"h": None}), "step 7, layer 'h' is not an array"),
        ((7, {"h": H.astype(str)}), "step 7, layer 'h' holds <U"),
        ((7, {}), "step 7 needs one or more layers"),
        ((0, {"h": H}), "step 0 comes twice"),
        (("last", {"h": H}), "a step must be a number"),
        ({"h": H}, "must be a pair"),
    ],
)
def test_a_bad_snapshot_is_named(second, message, estimator):
    with pytest.raises(ValueError, match=message):
        analyze_layers(iter([(0, {"h": H}), second]), Y, estimator)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "ksg"}, "'binned', 'kde' or 'held-out'"),
        ({"bins": 1}, "bins must be"),
        ({"bin_range": (1, -1)}, "bin_range must be"),
        ({"bin_range": (0, np.inf)}, "bin_range must be"),
        ({"noise_variance": 0}, "noise_variance must be"),
        ({"repeats": "no"}, "repeats must be"),
        ({"n_jobs": 0}, "number of jobs"),
        ({"groups": [1, 2]}, "2 groups for 80 labels"),
        ({"boundary": [[1, -1], [1, 1]]}, "negative"),
        ({"y": np.zeros(80)}, "one class"),
        ({"y": np.eye(2)[Y]}, "argmax"),
        ({"y": H[:, 0], "target": "classes"}, "look continuous"),
        ({"y": np.where(Y, np.nan, 1)}, "NaN"),
        ({"y": Y[:4]}, "too few samples"),
    ],
)
def test_a_bad_argument_is_refused_before_training_starts(options, message):
    snapshots = training()
    with pytest.raises(ValueError, match=message):
        analyze_layers(snapshots, **{"y": Y, **options})
    assert next(snapshots)[0] == 0


def test_a_range_for_each_layer_must_name_them_all():
    with pytest.raises(ValueError, match="bin_range lacks layer 'narrow'"):
        analyze_layers(training(), Y, bin_range={"wide": (-1, 1)})


def test_a_spent_generator_is_explained():
    analyze_layers(snapshots := training(), Y, "binned")
    with pytest.raises(ValueError, match="a generator serves once"):
        analyze_layers(snapshots, Y, "kde")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that stands for a full disk")
def test_a_full_disk_gets_a_remedy(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(OSError, match=r"cannot keep step 0 .* give bin_range"):
        analyze_layers(training(), Y, "binned")
    assert analyze_layers(training(), Y, "binned", bin_range=(-30, 30)).steps == [0, 5, 20]


def test_progress(capsys):
    calls = []
    analyze_layers(training(), Y, "binned", progress=lambda *call: calls.append(call))
    analyze_layers(training(), Y, "kde", progress=lambda *call: calls.append(call))
    assert calls == [(1, 3), (2, 3), (3, 3), (1, None), (2, None), (3, None), (3, 3)]
    assert capsys.readouterr() == ("", "")
    analyze_layers(training(), Y, "binned", progress=True)
    assert capsys.readouterr().err.endswith("\rMeasured 3 of 3 steps\n")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_result_is_saved_whole(estimator, tmp_path):
    found = analyze_layers(
        training([0, 0.5]), Y, estimator, boundary=JOINT, bins=np.int64(8), bin_range=(-9, 9)
    )
    found.save(tmp_path / "one.json")
    loaded = load_result(tmp_path / "one.json")
    loaded.save(tmp_path / "two.json")
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "two.json").read_bytes()
    assert np.array_equal(tables(loaded), tables(found))
    assert (loaded.steps, loaded.settings, repr(loaded)) == ([0, 0.5], found.settings, repr(found))
    assert np.array_equal(loaded.boundary.relevance, ib_boundary(JOINT).relevance)


def test_a_stored_file_opens():
    path = Path(__file__).with_name("layers-format-2.json")
    loaded, content = load_result(path), json.loads(path.read_text())
    assert isinstance(loaded, LayerResult)
    assert (loaded.estimator, loaded.layers, loaded.steps) == ("kde", ["wide", "narrow"], [0, 5, 20])
    assert (loaded.samples, loaded.label_entropy, loaded.settings) == (80, 1, {"noise_variance": 0.1})
    for name in ("complexity", "complexity_low", "relevance"):
        assert getattr(loaded, name).tolist() == content[name]
    assert loaded.boundary.relevance[-1] == pytest.approx(1)


def test_the_recorder_without_torch_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"^record_layers needs PyTorch; install it by: pip install torch$"):
        ibplane.record_layers(None, H)


@pytest.mark.slow
def test_only_the_recorder_imports_torch():
    program = (
        "import sys, ibplane; ibplane.record_layers, ibplane.analyze_layers; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
