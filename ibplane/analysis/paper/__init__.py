"""The LZW paper's protocol."""
