"""A stored model as one SQL query. It is built as a syntax tree, so that names and categories stay text."""
