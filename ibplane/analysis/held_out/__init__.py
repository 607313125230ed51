"""The held-out protocol: folds, scores, intervals and the ranking."""
