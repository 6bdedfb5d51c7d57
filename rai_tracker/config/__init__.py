"""Composing the Hydra config and building plain objects from it."""
