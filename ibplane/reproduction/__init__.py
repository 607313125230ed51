"""The two papers' figures and tables from the data, and how far each printed claim holds."""

from ibplane.reproduction._reproduce import Reproduction, reproduce

__all__ = ["Reproduction", "reproduce"]
