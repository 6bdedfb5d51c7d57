"""A clustering in the words and figures of its table, with small counts hidden."""
