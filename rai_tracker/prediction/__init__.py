"""Stored models that place new rows."""
