"""Writing a query that reads a table's columns as `data.columns` does."""
