"""Plots, tables and the HTML report. Nothing is estimated here."""

from ibplane.reporting._figures import plot_plane, plot_planes
from ibplane.reporting._genco import plot_combined_mutuality, plot_confusion, plot_mutuality
from ibplane.reporting._outputs import write_outputs
from ibplane.reporting._summary import summary

__all__ = [
    "plot_combined_mutuality",
    "plot_confusion",
    "plot_mutuality",
    "plot_plane",
    "plot_planes",
    "summary",
    "write_outputs",
]
