"""Randomized machine learning: entropy-optimal densities over a model's parameters."""
