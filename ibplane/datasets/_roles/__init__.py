"""Which column is the samples, the label, the split, the groups and the time. See docs/columns.md."""

from ibplane.datasets._roles._assign import Roles, assign, notes
from ibplane.datasets._roles._others import group_column, row_times

__all__ = ["Roles", "assign", "group_column", "notes", "row_times"]
