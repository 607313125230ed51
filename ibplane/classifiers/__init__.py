"""Both papers' classifiers, as scikit-learn estimators of raw text."""

from ibplane.classifiers._explanation import Evidence, Explanation
from ibplane.classifiers._genco import GenCoClassifier

__all__ = ["Evidence", "Explanation", "GenCoClassifier"]
