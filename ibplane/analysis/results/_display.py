"""Kept only until `analysis` stops exporting it."""

label_reading = None
