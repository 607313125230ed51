"""The HTML report, with its template, styles and scripts."""
