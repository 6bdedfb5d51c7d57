"""The latent class model, and the simpler models that imitate it."""
