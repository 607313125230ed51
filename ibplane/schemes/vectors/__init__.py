"""The built-in schemes of vectors."""
