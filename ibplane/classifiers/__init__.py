"""Both papers' classifiers, as scikit-learn estimators of raw text."""

from ibplane.classifiers._assessment import Assessment, Scores
from ibplane.classifiers._checks import classes_of
from ibplane.classifiers._classifier import DictionaryClassifier, cross_fit
from ibplane.classifiers._explanation import Evidence, Explanation
from ibplane.classifiers._genco import GenCoClassifier
from ibplane.classifiers._genco_text import Preprocessor
from ibplane.classifiers._linear import fit_svm
from ibplane.classifiers._model_file import load_model, model_state, restore_model, save_model
from ibplane.classifiers._network import fit_network
from ibplane.classifiers._validation import validation_splits
from ibplane.classifiers._vectorizer import DictionaryVectorizer

__all__ = [
    "DictionaryClassifier",
    "DictionaryVectorizer",
    "Evidence",
    "Explanation",
    "GenCoClassifier",
    "load_model",
    "save_model",
]
