"""Find, compare and track responsible clusterings."""
