"""Decoders of the label from a code, whose held-out loss bounds I(Y;T)."""
