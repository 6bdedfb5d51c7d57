"""The ways that a model places a row. Each module here that defines a `Rule` adds a kind.

Stored models carry these modules, so they need no library but NumPy and pandas.
"""
