"""Tables for the terminal, spreadsheets, Markdown and LaTeX."""
