"""The readable schemes of tables."""
