"""Search engines as searchers. Each module has the `codes` that its engine offers, and their `Searcher`."""
