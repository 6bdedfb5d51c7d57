"""Natural segments: sets of rows with a gap between every two of them."""
