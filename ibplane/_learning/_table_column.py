"""The former names of `_table_counts`."""

from ibplane._learning._table_counts import Counts as OneColumn, association

__all__ = ["OneColumn", "association"]
