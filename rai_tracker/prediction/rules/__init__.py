"""The ways a stored model places a row. Each is plain arrays, applied with NumPy alone."""
