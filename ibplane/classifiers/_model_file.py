"""Models on disk: a ZIP archive of one JSON header and plain arrays, as docs/model-format.md sets out."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ibplane._files import Archive, archive_bytes, checking, read_archive, require, write_file
from ibplane._samples import as_texts
from ibplane._text import Dictionary
from ibplane.classifiers._checks import as_labels, check_choice, check_positive, classes_of
from ibplane.classifiers._classifier import DictionaryClassifier
from ibplane.classifiers._fitting import DECODERS
from ibplane.classifiers._genco import GenCoClassifier
from ibplane.classifiers._linear import Linear
from ibplane.classifiers._network import Network

Model = DictionaryClassifier | GenCoClassifier

FORMAT = 3


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted classifier, atomically and without pickle. The same model gives the same bytes.

    Parameters
    ----------
    model : DictionaryClassifier or GenCoClassifier
    path : str or path
        By convention it ends in ".ibp".

    Examples
    --------
    >>> import tempfile
    >>> model = DictionaryClassifier().fit(["win cash", "win a car", "see you", "see me"], [1, 1, 0, 0])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.ibp")
    """
    if not isinstance(model, Model):
        raise TypeError(f"expected a DictionaryClassifier or a GenCoClassifier, not {type(model).__name__}")
    check_is_fitted(model)
    write_file(path, archive_bytes("model", FORMAT, model_state(model)))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a classifier that `save_model` or `ibplane train` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    DictionaryClassifier or GenCoClassifier
        Fitted; it predicts and explains as the saved one did.

    Raises
    ------
    ValueError
        If the file is damaged, is no model, or has a later format.

    Examples
    --------
    >>> import tempfile
    >>> model = DictionaryClassifier().fit(["win cash", "win a car", "see you", "see me"], [1, 1, 0, 0])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/m.ibp")
    ...     load_model(f"{folder}/m.ibp").predict(["win"]).tolist()
    [1]
    """
    archive = read_archive(path, "model", FORMAT)
    with checking(path, "model"):
        return restore_model(archive)


def model_state(model: Model) -> Archive:
    own = _genco_state(model) if isinstance(model, GenCoClassifier) else _dictionary_state(model)
    # As pairs, since a key in JSON can only be a string.
    parameters = {
        key: list(value.items()) if isinstance(value, Mapping) else value
        for key, value in model._fitted_with.items()
    }
    return Archive({"parameters": parameters, "classes": model.classes_.tolist(), **own.header}, own.arrays)


def restore_model(archive: Archive) -> Model:
    """The model of a `model_state`, every part of which is checked."""
    names = archive.header["classes"]
    classes = as_labels(names, len(names))
    require(classes_of(classes).tolist() == names, "the classes")
    return {"dictionary": _dictionary_model, "genco": _genco_model}[archive.header["model"]](archive, classes)


def _dictionary_state(model: DictionaryClassifier) -> Archive:
    atoms = model.vectorizer_._dictionary.state()
    header = {"model": "dictionary", "decoder": model.decoder_, "temperature": model.temperature_}
    arrays = {"homes": model._homes, "leads": model._leads, **_decoder_arrays(model._decoder)}
    return Archive(header | atoms.header, {**atoms.arrays, **arrays})


def _decoder_arrays(decoder: Linear | Network) -> dict[str, Any]:
    if isinstance(decoder, Network):
        return vars(decoder)
    return {
        "weights": decoder.weights.data.astype(np.float32),
        "weight_columns": decoder.weights.indices.astype(np.uint16),
        "weight_counts": np.diff(decoder.weights.indptr).astype(np.uint16),
        **{name: getattr(decoder, name) for name in ("intercepts", "squares", "base")},
    }


def _dictionary_model(archive: Archive, classes: NDArray[Any]) -> DictionaryClassifier:
    header = archive.header
    given: dict[str, Any] = {
        key: (dict if key == "class_weight" else tuple)(value) if isinstance(value, list) else value
        for key, value in header["parameters"].items()
    }
    model = DictionaryClassifier(**given)
    model._checked()
    name = header["decoder"]
    check_choice("decoder", name, DECODERS)
    check_positive("temperature", header["temperature"])
    atoms = Dictionary.restore(archive)
    require(model.coding != "mdlm" or len(atoms.matchers) == 1, "views")
    homes = archive.array("homes", np.int64, len(atoms))
    require(homes.min() >= 0 and homes.max() < len(classes), "homes")
    leads = archive.array("leads", np.float32, len(atoms))
    decoder = _decoder(name, archive, len(atoms), len(classes))
    return model._adopt(classes, atoms, homes, leads, name, decoder, header["temperature"])


def _decoder(name: str, archive: Archive, n_atoms: int, n_classes: int) -> Linear | Network:
    def checked(**shapes: tuple[int, ...]) -> dict[str, Any]:
        return {key: archive.array(key, np.float32, *shape) for key, shape in shapes.items()}

    if name == "network":
        n_hidden = len(archive.arrays["inner_bias"])
        first = checked(inner=(n_atoms, n_hidden), inner_bias=(n_hidden,), activity=(n_hidden,))
        return Network(**first, **checked(outer=(n_classes, n_hidden), outer_bias=(n_classes,)))
    columns, squares = n_classes if n_classes > 2 else 1, n_atoms if name == "weighted-svm" else 0
    linear = Linear(
        _weights(archive, n_atoms, columns), **checked(intercepts=(columns,), squares=(squares,), base=(1,))
    )
    require((linear.squares >= 0).all() and linear.base[0] > 0, "the lengths")
    return linear


def _weights(archive: Archive, n_atoms: int, n_columns: int) -> Any:
    if "weight_counts" not in archive.arrays:  # format 1
        return archive.array("weights", np.float32, n_columns, n_atoms).T
    ends = np.append(0, np.cumsum(archive.array("weight_counts", np.uint16, n_atoms), dtype=np.int64))
    columns = archive.array("weight_columns", np.uint16, ends[-1])
    require((columns < n_columns).all(), "weight_columns")
    return sparse.csr_matrix(
        (archive.array("weights", np.float32, ends[-1]), columns, ends), (n_atoms, n_columns)
    )


def _genco_state(model: GenCoClassifier) -> Archive:
    arrays = {"bags": model._counts.bags, "counts": model._counts.counts}
    return Archive({"model": "genco", "vocabulary": model.vocabulary_}, arrays)


def _genco_model(archive: Archive, classes: NDArray[Any]) -> GenCoClassifier:
    model = GenCoClassifier(**archive.header["parameters"])
    words = list(as_texts(archive.header["vocabulary"]))
    require(words and len(set(words)) == len(words), "the vocabulary")
    model._start(words, classes)
    bags = archive.array("bags", np.uint8, None, model._counts.bags.shape[1])
    counts = archive.array(
        "counts", np.int64 if archive.header["format"] == 1 else np.float64, len(bags), len(classes)
    )
    require(counts.any() and (counts >= 0).all(), "counts")
    model._add(bags, counts.astype(np.float64))
    return model
