"""Wiring: each job that the commands and the Python functions share."""
