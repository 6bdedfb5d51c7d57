"""From cells to values: each column's kind and role."""
