"""The report, and results in a notebook."""
