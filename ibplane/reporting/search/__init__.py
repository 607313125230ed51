"""A search result as an answer in words, as tables and as charts."""
