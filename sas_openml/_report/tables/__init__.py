"""Each table, for the page, LaTeX, Markdown and CSV."""
