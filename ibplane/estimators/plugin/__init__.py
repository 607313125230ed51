"""Estimates on the rows that they are fitted on: counting, bins and kernel densities."""
