"""Recall and nDCG of compressed vectors, by stored bytes."""
