"""The built-in schemes of texts."""
