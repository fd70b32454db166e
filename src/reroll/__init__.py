"""Randomness in learning: restarts for slow runs, and densities in place of estimates."""
