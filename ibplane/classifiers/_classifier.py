"""A dictionary and a decoder of its codes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from ibplane._samples import Texts, as_texts, deal, numbered
from ibplane._slices import slices
from ibplane._text import Bits, Dictionary, class_rows, mdlm_spans, presence_spans
from ibplane._threads import thread_map
from ibplane._types import Floats, Longs, Singles
from ibplane.classifiers._checks import (
    TextClassifier,
    check_choice,
    check_count,
    check_positive,
    numbered_classes,
)
from ibplane.classifiers._explanation import (
    Explanation,
    check_one_text,
    explanation_of,
    leading_atoms,
)
from ibplane.classifiers._fitting import DECODERS, Decoder, Training, Validated, homes_of
from ibplane.classifiers._linear import Linear
from ibplane.classifiers._network import Network
from ibplane.classifiers._selection import Coding, Level, Selection, Selector, encode
from ibplane.classifiers._validation import validation_splits
from ibplane.classifiers._vectorizer import DictionaryVectorizer
from ibplane.classifiers._weights import ClassWeight, as_weights, class_factors

_PAPER_SIZES = (8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)
_BATCH = 4096  # texts coded at once, so that predicting needs little memory
_LEAST_WEIGHT = 1e-30  # of a class, beside the heaviest; 0 has no logarithm


def _options(name: str, value: Any) -> list[Any]:
    options = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not options:
        raise ValueError(f"{name} is empty; give one value, or several to choose from")
    return options


class DictionaryClassifier(TextClassifier):
    """Classify raw texts by the LZW atoms in them.

    The defaults suit most data. `DictionaryClassifier.paper()` is the paper's pipeline.

    Parameters
    ----------
    n_atoms : int or sequence of int
        The most atoms to keep, or several sizes to choose from.
    level, selection, coding, keep_unique
        As in `DictionaryVectorizer`.
    class_weight : "auto", "balanced", None or dict
        A dict from labels to weights multiplies each class's probability by its weight; "balanced" makes all
        classes equally likely beforehand, which trades accuracy for the recall of rare ones. "auto" and None
        leave the probabilities as they are. With selection="dpm" it weighs DPM's counts as in
        `DictionaryVectorizer`, and "balanced" then does no more than that.
    decoder : {"weighted-svm", "svm", "network"} or a sequence of them to choose from
        "svm" is a linear SVM on the bits, and "network" has one hidden layer of 64 units. "weighted-svm"
        first scales each bit by the atom's rarity and its bias towards the class, and divides by the
        length of the code. From six classes on, validation may prefer to leave out the bias.
    C : float
        The SVMs' cost of an error; a lower one regularises more.
    random_state : int, RandomState, Generator or None
        Seed of the validation rows and of the solvers.
    n_jobs : int or None
        Threads, over classes and over batches of texts. The numbers do not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    vectorizer_ : DictionaryVectorizer
        Fitted; its `atoms_` are the dictionary.
    atom_classes_ : ndarray of shape (n_atoms,)
        For each atom, the class with the largest share of training texts that contain it.
    n_atoms_, decoder_ : int, str
        The size and the decoder in use.
    temperature_ : float
        Divides the decoder's scores to give log probabilities.
    n_parameters_ : int
        The numbers in the decoder.

    Notes
    -----
    `fit` holds out a fifth of its rows, with equal texts together (on small data, several fifths in turn).
    Their accuracy chooses among sizes and decoders, the smaller and earlier among equals, and their
    likelihood sets the temperature. The model is then fitted on all rows.

    Examples
    --------
    >>> texts, labels = ["win cash", "win a car", "see you", "see me"], ["spam", "spam", "ham", "ham"]
    >>> model = DictionaryClassifier().fit(texts, labels)
    >>> model.predict(["Win a prize", "see them"]).tolist()
    ['spam', 'ham']
    >>> model.explain("Win a prize").evidence[0].spans
    [(0, 3)]
    """

    def __init__(
        self,
        n_atoms: int | Sequence[int] = 32768,
        *,
        level: Level = "mixed",
        selection: Selection = "information",
        coding: Coding = "presence",
        class_weight: ClassWeight = "auto",
        decoder: Decoder | Sequence[Decoder] = "weighted-svm",
        C: float = 1.0,
        keep_unique: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_atoms = n_atoms
        self.level = level
        self.selection = selection
        self.coding = coding
        self.class_weight = class_weight
        self.decoder = decoder
        self.C = C
        self.keep_unique = keep_unique
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def paper(cls, n_atoms: int | Sequence[int] = _PAPER_SIZES, **changes: Any) -> Self:
        """The paper's pipeline: LZW by character, DPM, MDLM, then the better of an SVM and a network.

        The size is chosen among the powers of two from 8 to 4,096 unless given. Any other parameter can
        be changed too, as in `DictionaryClassifier.paper(level="word")`. The published dictionary also
        has the atoms of single samples, which `keep_unique=True` adds.
        """
        model = cls(n_atoms, level="char", selection="dpm", coding="mdlm", decoder=("svm", "network"))
        return model.set_params(**changes)

    def _checked(self) -> tuple[Selector, list[int], list[Decoder]]:
        sizes, decoders = _options("n_atoms", self.n_atoms), _options("decoder", self.decoder)
        for size in sizes:
            check_count("n_atoms", size)
        for decoder in decoders:
            check_choice("decoder", decoder, DECODERS)
        check_positive("C", self.C)
        if not isinstance(self.random_state, np.random.RandomState | np.random.Generator | None):
            check_count("random_state", self.random_state, least=0)
        selector = Selector(self.level, self.selection, self.coding, self.class_weight, self.keep_unique)
        return selector, sorted(set(sizes)), list(dict.fromkeys(decoders))

    def fit(
        self,
        X: Iterable[str],
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the atoms, fit the decoder and calibrate it.

        Parameters
        ----------
        X : iterable of str
        y : array-like of shape (n_texts,)
        sample_weight : array-like of shape (n_texts,), optional
            Only their ratios matter. Rows of weight 0 are left out; the others all count in choosing atoms.
        groups : array-like of shape (n_texts,), optional
            The group of each text, such as its author. The probabilities are then calibrated for new groups.
        """
        _, sizes, decoders = self._checked()
        texts, state = as_texts(X), self.random_state
        (classes, labels), weights = numbered_classes(y, len(texts)), as_weights(sample_weight, len(texts))
        if groups is not None and np.shape(groups) != (len(texts),):
            raise ValueError(f"groups has shape {np.shape(groups)} for {len(texts)} texts; give one for each")
        kept = np.flatnonzero(weights)
        units = None if groups is None else numbered(np.asarray(groups)[kept].tolist())
        if len(kept) < len(texts):
            texts, weights = texts.take(kept), weights[kept]
            classes, labels = numbered_classes(classes[labels[kept]], len(kept))
        if isinstance(state, np.random.RandomState | np.random.Generator):
            state = int.from_bytes(state.bytes(4))
        # Between classes, weights are a change of prior. As costs they would hardly move separable classes.
        masses = np.bincount(labels, weights)
        means = odds = masses / np.bincount(labels)
        if isinstance(self.class_weight, Mapping) or (
            self.class_weight == "balanced" and self.selection != "dpm"
        ):
            odds = means * class_factors(self.class_weight, classes, masses)
        training = self._training(texts, classes, labels, weights / means[labels], state)
        splits = validation_splits(texts, labels, np.random.default_rng(training.seed), units)
        self._finish(training, training.validate(splits, sizes, decoders, quick=True))
        self._decoder.shift(self.temperature_ * np.log(np.maximum(odds / odds.max(), _LEAST_WEIGHT)))
        self._fitted_with["random_state"] = state
        return self

    def _training(
        self, texts: Texts, classes: NDArray[Any], labels: Longs, weights: Floats, state: int | None
    ) -> Training:
        return Training(
            texts=texts,
            classes=classes,
            labels=labels,
            weights=weights,
            selector=self._checked()[0],
            cost=self.C,
            seed=int(np.random.default_rng(state).integers(2**32)),
            n_jobs=self.n_jobs,
        )

    def _finish(self, training: Training, best: Validated) -> Self:
        """Fit the best trial on all rows."""
        texts, classes, labels, trial = training.texts, training.classes, training.labels, best.trial
        choice = training.selector.choose_from_all(texts, classes, labels, trial.size)
        dictionary, codes = choice.dictionary(), choice.codes(trial.size)
        decoder = training.fit(trial, choice, codes, np.arange(len(texts)))
        homes = homes_of(
            codes if self.coding == "presence" else encode(dictionary, texts, "presence"), labels
        )
        return self._adopt(classes, dictionary, *homes, trial.decoder, decoder, best.temperature)

    def _adopt(
        self,
        classes: NDArray[Any],
        dictionary: Dictionary,
        homes: Longs,
        leads: Singles,
        name: Decoder,
        decoder: Linear | Network,
        temperature: float,
    ) -> Self:
        shared = {field.name: getattr(self, field.name) for field in fields(Selector)}
        self.vectorizer_ = DictionaryVectorizer(len(dictionary), **shared)._adopt(dictionary)
        self._fitted_with = deepcopy(self.get_params())
        self.atom_classes_, self._homes, self._leads = classes[homes], homes, leads
        self.classes_, self.decoder_, self.temperature_ = classes, name, temperature
        self.n_atoms_, self.n_parameters_, self._decoder = len(dictionary), decoder.n_parameters, decoder
        return self

    def _encode(self, texts: Iterable[str]) -> Bits:
        return encode(self.vectorizer_._dictionary, Texts(texts), self.vectorizer_.coding)

    def _from_scores(self, X: Iterable[str], answer: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        check_is_fitted(self)
        texts = as_texts(X)

        def batch(rows: slice) -> NDArray[Any]:
            return answer(self._decoder.scores(self._encode(texts[rows])) / self.temperature_)

        return np.concatenate(thread_map(batch, slices(len(texts), _BATCH), self.n_jobs))

    def decision_function(self, X: Iterable[str]) -> Floats:
        """Log probabilities in nats, up to a constant; with two classes, the log odds of the second."""
        return self._from_scores(X, lambda scores: np.diff(scores)[:, 0] if scores.shape[1] == 2 else scores)

    def top_atoms(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """For each class, up to `n` atoms that speak most for it, with their weights.

        A weight is what the atom adds to the log odds of the class against the others, in bits, times
        how much more often it occurs in the class. So a rare atom does not lead by chance.
        An atom is listed only under its own class in `atom_classes_`, and not at all if it is a fragment of
        an atom with half its weight or more.
        """
        check_is_fitted(self)
        check_count("n", n)
        atoms, bits = np.array(self.vectorizer_.atoms_, object), np.empty(self.n_atoms_)
        for part in slices(self.n_atoms_, _BATCH):
            # An atom counts only for the class that has it most. MDLM also takes an atom in place of other
            # text, which gives it a misleading weight in other classes.
            effects = self._decoder.effects(part)
            own = effects[np.arange(len(effects)), self._homes[part]]
            bits[part] = own - (effects.sum(axis=1) - own) / (len(self.classes_) - 1)
        bits *= self._leads / (self.temperature_ * np.log(2))
        names = self.classes_.tolist()
        top: dict[Any, list[tuple[str, float]]] = {name: [] for name in names}
        for ranks in class_rows(self._homes):
            # Characters and a word that are spelled alike read as one atom.
            spelled, spelling = np.unique(atoms[ranks], return_inverse=True)
            weights = np.bincount(spelling, bits[ranks]).astype(np.float64)
            top[names[self._homes[ranks[0]]]] = leading_atoms(spelled, weights, n)
        return top

    def explain(self, text: str) -> Explanation:
        """The atoms that decided one text, with their positions and weights."""
        check_is_fitted(self)
        check_one_text(text)
        dictionary, code = self.vectorizer_._dictionary, self._encode([text])
        ranks = code.columns.tolist()
        by_mdlm = self.vectorizer_.coding == "mdlm"
        spans = mdlm_spans(dictionary, text) if by_mdlm else presence_spans(dictionary, text, ranks)
        bits = self._decoder.parts(code) / (self.temperature_ * np.log(2))
        # Characters and a word that are spelled alike read as one atom.
        weights: dict[str, Any] = defaultdict(float)
        places: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for rank, own in zip(ranks, bits, strict=True):
            weights[dictionary.atoms[rank]] += own
            places[dictionary.atoms[rank]].update(spans[rank])
        parts = zip(weights, weights.values(), places.values(), strict=True)
        return explanation_of(self.classes_, self._decoder.scores(code)[0] / self.temperature_, parts)


def cross_fit(
    texts: Texts, labels: Longs, folds: int = 3, seed: int = 0, *, keep_unique: bool = False
) -> tuple[DictionaryClassifier, Floats]:
    """The default classifier, and each row's calibrated probabilities by a model that did not see its label.

    The columns are the model's `classes_`, the labels that occur. One LZW scan serves every fit.
    """
    model = DictionaryClassifier(keep_unique=keep_unique, random_state=seed)
    training = model._training(texts, *numbered_classes(labels, len(texts)), np.ones(len(texts)), seed)
    parts = deal(texts.near_copies(), training.labels, folds, np.random.default_rng(seed))
    splits = [(np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in np.unique(parts)]
    best = training.validate(splits if len(splits) > 1 else [], *model._checked()[1:])
    scores = np.zeros((len(texts), len(training.classes)))
    scores[best.rows] = best.scores / best.temperature
    return model._finish(training, best), softmax(scores, axis=1)
