"""Small labelled corpora, and one model of each kind."""

import numpy as np

from ibplane.classifiers import DictionaryClassifier, GenCoClassifier

TOPICS = {
    "food": ["soup", "bread", "café", "noodles"],
    "sport": ["goal", "match", "referee", "tennis"],
    "travel": ["flight", "hotel", "luggage", "東京"],
}
FILLER = ["today", "really", "good", "new", "people", "think", "Monday", "big", "little", "nice"]

MODELS = {
    "default": DictionaryClassifier(),
    "greedy": DictionaryClassifier(12, selection="greedy"),
    "paper": DictionaryClassifier.paper((32, 128)),
    "paper-word": DictionaryClassifier.paper(64, level="word", decoder="svm", coding="presence"),
    "network": DictionaryClassifier(64, level="char", coding="mdlm", decoder="network"),
    "genco": GenCoClassifier(22, 11),
}


def corpus(n, seed=0, n_classes=3, noise=0.0):
    """Each text has two words of its topic; the share `noise` of the labels is then drawn anew."""
    rng = np.random.default_rng(seed)
    names = list(TOPICS)[:n_classes]
    topics = [names[row % n_classes] for row in range(n)]
    texts = [" ".join(rng.permutation([*rng.choice(TOPICS[t], 2), *rng.choice(FILLER, 3)])) for t in topics]
    return texts, [str(rng.choice(names)) if rng.random() < noise else topic for topic in topics]
