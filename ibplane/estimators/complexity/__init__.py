"""Models of a code, whose held-out code length bounds I(X;T)."""
