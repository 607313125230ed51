"""An encoder with the decoder that the held-out protocol measures, to use and to keep."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.validation import check_is_fitted

from ibplane._files import Archive, require
from ibplane._options import Options
from ibplane._samples import (
    Fold,
    Labelled,
    NumberTarget,
    Samples,
    Target,
    beats_majority,
    class_recalls,
    dealing_notes,
    loosely,
    make_folds,
    numbered,
    seed_of,
    training_fold,
)
from ibplane._threads import one_blas_thread, thread_map
from ibplane._types import Floats, Longs
from ibplane.datasets import Schema, as_corpus
from ibplane.estimators import Code, fit_decoder, restore_decoder
from ibplane.schemes._encoder import Encoder, reading_encoder, with_input_tags, write_encoder
from ibplane.schemes._fold import FoldData
from ibplane.schemes._inputs import ColumnsAs, Named, as_label_array, as_target, read_as

_FEW_SAMPLES = 30  # a seventh of fewer would be too few to choose a decoder by
_BLOCK_ROWS = 8192  # decoded at once, since a code may decode to far more numbers than it holds
_PARTS = ("train", "dev", "test")
_OF_ENCODER = "scheme", "size", "embed", "embed_prefix", "columns_as"  # the parameters that the two share


def _shipped_fold(data: Labelled, options: Options) -> Fold:
    """The rows that fit and those that validate. With a given split, they are those of the analysis."""
    rows = np.arange(len(data)) if data.split is None else np.flatnonzero(data.split != "test")
    if len(np.unique(data.copies[rows])) < _FEW_SAMPLES:
        return Fold(rows, rows, rows[:0])
    rng = options.generator("folds")
    return training_fold(data, rng) if data.split is None else make_folds(data, options.folds, rng)[0][0]


def _labelled_rows(samples: Samples, y: Any, kind: str | None, tidy: bool) -> tuple[Longs, Target]:
    """The rows that have a label, and their labels in the caller's own type.

    With `tidy`, marks such as "NA" are no labels and spellings of one class are joined, as in an analysis.
    """
    rows = np.arange(len(samples))
    if tidy and y is not None:
        y = as_label_array(y, len(rows))
        # The reader asks where a label is ambiguous. A Predictor takes such labels as they were given.
        with contextlib.suppress(ValueError, TypeError):
            corpus = as_corpus(samples, y, target=kind)
            rows, kind = rows[corpus.positions or np.s_[:]], corpus.target
            pairs = Counter(zip(corpus.labels, y[rows].tolist(), strict=True))
            usual = dict(reversed([pair for pair, _ in pairs.most_common()]))
            # The reader has taken off an amount's unit, and settled its decimal mark.
            y = [float(label) if kind == "number" else usual[label] for label in corpus.labels]
    return rows, as_target(y, len(rows), "a Predictor", kind)


def _usable(parts: NDArray[np.str_] | None, target: Target) -> tuple[Longs, NDArray[np.str_] | None]:
    """The rows to deal, and their split if an analysis would score its test rows; if not, those go."""
    if parts is None:
        return np.arange(len(target)), None
    if not np.isin(parts, _PARTS).all():
        raise ValueError("split must be 'train', 'dev' or 'test' for each row")
    test = parts == "test"
    if len(np.unique(target.labels[test])) > 1 and "train" in parts:
        return np.arange(len(target)), parts
    return np.flatnonzero(~test | test.all()), None


class Predictor(ClassifierMixin, BaseEstimator):
    """A built-in scheme at one size, with the decoder behind the accuracy that an analysis reports.

    It is fitted as one fold of the held-out protocol is. The scheme and the decoder learn from six sevenths
    of the rows, and the others choose and calibrate the decoder. Copies, groups and blocks of time stay on
    one side. Of fewer than 30 distinct samples, all do both jobs, so the probabilities are then too sure.

    Parameters
    ----------
    scheme, size, embed, embed_prefix
        As for `Encoder`.
    repeats : {"shared", "draws"}
        As in the analysis: copies stay together, or each row is its own draw.
    target : {"classes", "number"}, optional
        What the labels are; by default found from them. Of a number, `predict` gives the expected value and
        `score` gives R². `classes_` then names its bins, and `predict_proba` gives their probabilities.
    columns_as : {"table", "vectors"}, optional
        Whether each column of X has a unit of its own, or all share one as in an embedding. By default, as in
        the analysis, an array is vectors unless its scales are very unlike, and a frame is a table unless its
        columns are numbered.
    random_state : int, numpy.random.Generator or None
        Decides which rows validate.

    Attributes
    ----------
    encoder_ : Encoder
        Fitted. Its `pack` gives the bytes that `predict_packed` takes.
    classes_ : ndarray of shape (n_classes,)
    n_features_in_, feature_names_in_
        As for `Encoder`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 4))
    >>> model = Predictor("scalar", size=4).fit(X, np.where(X[:, 0] > 0, "up", "down"))
    >>> packed = model.encoder_.pack([[2, 0, 0, 0], [-2, 0, 0, 0]])
    >>> packed.shape, model.predict_packed(packed).tolist()
    ((2, 2), ['up', 'down'])
    """

    def __init__(
        self,
        scheme: str = "lzw-greedy",
        size: int = 32,
        *,
        embed: str | None = None,
        embed_prefix: str | None = None,
        repeats: Literal["shared", "draws"] = "shared",
        target: Literal["classes", "number"] | None = None,
        columns_as: ColumnsAs | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.scheme = scheme
        self.size = size
        self.embed = embed
        self.embed_prefix = embed_prefix
        self.repeats = repeats
        self.target = target
        self.columns_as = columns_as
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = with_input_tags(super().__sklearn_tags__(), self.scheme, self.embed)
        if (self._target.kind if hasattr(self, "_target") else self.target) == "number":
            tags.estimator_type, tags.classifier_tags, tags.regressor_tags = (
                "regressor",
                None,
                RegressorTags(),
            )
        return tags

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: Sequence[Hashable] | None = None,
        split: Sequence[str] | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Fit the scheme and its decoder.

        Parameters
        ----------
        X : sequence of n str, data frame, or dense or sparse array of shape (n, d)
        y : array of shape (n,)
        groups : sequence of length n, optional
            The group of each row, such as its author. By default as in the analysis.
        split : sequence of n str, optional
            "train", "dev" or "test" for each row. Test rows are left out, and dev rows validate. With the
            seed of an analysis, the model is then the very one that it scored.
        times : array of shape (n,), optional
            The date or time of each row. By default as in the analysis.

        Returns
        -------
        Predictor
        """
        schema, data, options = self._prepared(X, y, groups, split, times)
        return self._fit_fold(schema, data, _shipped_fold(data, options), options)

    def _prepared(
        self, X: Any, y: Any, groups: Any, split: Any, times: Any
    ) -> tuple[Schema, Labelled, Options]:
        """The rows as an analysis counts them, and the options of an analysis of this seed."""
        named = read_as(X, self.columns_as, self.scheme, y, groups, times)
        samples = named.samples
        if split is not None and len(split) != len(samples):
            raise ValueError(f"split has {len(split)} entries for {len(samples)} samples; give one for each")
        rows, target = _labelled_rows(samples, y, self.target, tidy=not isinstance(X, Named))
        usable, parts = _usable(None if split is None else np.asarray(split, str)[rows], target)
        rows = rows[usable]
        samples = samples if len(rows) == len(samples) else samples.take(rows)
        data = Labelled(
            samples,
            target.take(usable),
            numbered(samples.keys()),
            groups=None if named.groups is None else numbered(numbered(named.groups)[rows].tolist()),
            split=parts,
            times=None if named.times is None else np.asarray(named.times, float)[rows],
        )
        return named.schema, data.counting(self.repeats), Options(seed=seed_of(self.random_state))

    def _fit_fold(self, schema: Schema, data: Labelled, fold: Fold, options: Options) -> Self:
        shared = {name: getattr(self, name) for name in _OF_ENCODER}
        encoder, untested = Encoder(**shared), replace(fold, test=fold.test[:0])
        form = encoder._learn(data.samples.fitted_on(fold.fit), schema)
        own = FoldData.of(replace(data, samples=form), untested, options)
        with one_blas_thread():
            encoder._fit_scheme(own.fitting, own.fitting_target)
            whole = own.whole() if form.numeric else None
            decoder = fit_decoder(
                encoder._encode(own.coded),
                own.rows.target,
                own.rows.n_fit,
                own.rows.n_validation,
                flexible=bool(whole and whole.flexible),
                shaped=whole is None or whole.shaped,
            ).decoder
        self._adopt(encoder, decoder.state(), own.rows.target.take(np.s_[:0]))
        return self

    def _adopt(self, encoder: Encoder, decoder: Archive, target: Target) -> None:
        """Keep no more than a file does, so that predictions are the same before and after saving."""
        self._decoder, self._target = restore_decoder(decoder), target
        self.encoder_, self.classes_ = encoder, target.classes

    @property
    def n_features_in_(self) -> int:
        return self.encoder_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return self.encoder_.feature_names_in_

    def _probabilities(self, n_rows: int, code_of: Callable[[Longs], Code]) -> Floats:
        probabilities = np.empty((n_rows, self._target.n_classes))
        for first in range(0, n_rows, _BLOCK_ROWS):
            rows = np.arange(first, min(first + _BLOCK_ROWS, n_rows))
            probabilities[rows] = self._decoder.probabilities(code_of(rows))
        return probabilities

    def _current_encoder(self) -> Encoder:
        check_is_fitted(self)
        self.encoder_.embed = self.embed or self.encoder_.embed  # the model may have moved since
        return self.encoder_

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, given each sample's code.

        Parameters
        ----------
        X : sequence of n str, data frame, or dense or sparse array of shape (n, d)

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        if (form := self._current_encoder()._read(X)) is None:
            return np.zeros((0, self._target.n_classes))
        return self._probabilities(len(form), lambda rows: self.encoder_._encode(form.take(rows)))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each sample, or its expected number; X is as for `predict_proba`."""
        probabilities = self.predict_proba(X)
        return self._target.predict(probabilities)

    def predict_proba_packed(self, packed: Any) -> Floats:
        """As `predict_proba`, from the bytes alone.

        Parameters
        ----------
        packed : uint8 array of shape (n, n_bytes), or sequence of n bytes
            As `encoder_.pack` gives them.

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        given = self._current_encoder()._checked_bytes(packed)
        return self._probabilities(len(given), lambda rows: self.encoder_._unpacked(given[rows]))

    def predict_packed(self, packed: Any) -> NDArray[Any]:
        """As `predict`, from the bytes alone; `packed` is as for `predict_proba_packed`."""
        probabilities = self.predict_proba_packed(packed)
        return self._target.predict(probabilities)

    def score(self, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
        """R² for a number. For classes the accuracy, in which a tie of k that holds the label earns 1/k."""
        probabilities = self.predict_proba(X)
        labels = as_label_array(y, len(probabilities))
        if labels.dtype == object and not self._target.ordered:  # Fitting joined the spellings of a class.
            usual = {loosely(str(name)): name for name in self.classes_} | {
                name: name for name in self.classes_
            }
            labels = np.array([usual.get(one, usual.get(loosely(str(one)), one)) for one in labels], object)
        truth = self._target.like(labels)
        credit = np.average(truth.credit(probabilities), weights=sample_weight)
        return next(float(one) for one in truth.quality(credit, sample_weight).values() if one is not None)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the encoder and the decoder, atomically and without pickle. `Encoder.load` reads it too.

        Parameters
        ----------
        path : str or path
        """
        encoder, decoder = self._current_encoder()._archive(), self._decoder.state()
        seed = self.random_state if isinstance(self.random_state, int | np.integer) else None
        own = {"classes": self.classes_, "repeats": self.repeats, "seed": seed, "decoder": decoder.header}
        if isinstance(self._target, NumberTarget):
            own["means"] = self._target.means
        write_encoder(
            path, Archive(encoder.header | {"predictor": own}, {**encoder.arrays, **decoder.arrays})
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` wrote, or `ibplane fit` on data with labels. Nothing in the file is executed.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        Predictor
            Fitted.
        """
        with reading_encoder(path) as (encoder, archive):
            if own := archive.header.get("predictor"):
                given = {name: getattr(encoder, name) for name in _OF_ENCODER}
                model = cls(**given, repeats=own["repeats"], random_state=own["seed"])
                target = Target(as_label_array(own["classes"], len(own["classes"])), np.zeros(0, np.int64))
                if "means" in own:
                    model.target, target = "number", NumberTarget.of_means(target.classes, own["means"])
                model._adopt(encoder, Archive(own["decoder"], archive.arrays), target)
                trial = model._decoder.probabilities(
                    encoder._unpacked(np.zeros((1, encoder._n_bytes), np.uint8))
                )
                require(trial.shape == (1, target.n_classes) and np.isfinite(trial).all(), "the decoder")
                return model
        raise ValueError(
            f"{path} holds an encoder and no decoder, so it gives codes but no predictions; make it again "
            "from data with labels, by `ibplane fit` or Predictor"
        )


@dataclass(frozen=True, kw_only=True)
class HeldOutScore:
    """What a scheme and its decoder score on rows that they were not fitted on."""

    accuracy: float | None
    r2: float | None  # takes the place of the accuracy where the label is a number
    majority: float
    beats_majority: bool
    recall: dict[str, float]  # empty unless the classes are uneven
    rows: int
    notes: list[str]


def fit_and_score(
    model: Predictor,
    X: Any,
    y: ArrayLike,
    groups: Any = None,
    split: Any = None,
    times: Any = None,
    progress: Callable[[int, int], None] | None = None,
    n_jobs: int = 1,
) -> HeldOutScore | None:
    """Fit the model as its `fit` does, and score it on the folds of an analysis with the same seed.

    The score is None where the samples or the groups are too few to hold any out.
    """
    schema, data, options = model._prepared(X, y, groups, split, times)
    shipped = _shipped_fold(data, options)
    if len(shipped.test):
        folds = [shipped]
    elif shipped.fit is shipped.validation or data.units.max() + 1 < options.folds:
        folds = []
    else:
        folds = make_folds(data, options.folds, options.generator("folds"))[0]
    fits, done = folds if shipped in folds else [*folds, shipped], itertools.count()

    def advance() -> None:
        if progress:
            progress(next(done), len(fits))

    def predicted(fold: Fold) -> tuple[Floats, Floats]:
        fitted = (model if fold is shipped else clone(model))._fit_fold(schema, data, fold, options)
        advance()
        posteriors = fitted.predict_proba(data.samples.take(fold.test))
        return posteriors, fitted._target.like(data.target.given[fold.test]).credit(posteriors)

    advance()
    # A pretrained model serves one thread, and caches the vectors of the first fit for the others.
    found = thread_map(predicted, fits, 1 if model.embed else n_jobs)
    if not folds:
        return None
    rows = np.concatenate([fold.test for fold in folds])
    posteriors, correct = map(np.concatenate, zip(*found, strict=True))
    target = data.target.take(rows)
    better = target.ordered or beats_majority(correct, target.labels, data.independent(rows))
    return HeldOutScore(
        **target.quality(float(correct.mean())),
        majority=target.baseline(np.ones(len(rows))),
        beats_majority=better and not data.may_drift_alike(rows, posteriors),
        recall=class_recalls(correct, target) or {},
        rows=len(rows),
        notes=list(dealing_notes(data)),
    )
