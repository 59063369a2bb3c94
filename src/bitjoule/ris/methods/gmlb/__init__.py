"""Gradient-based meta learning, on JAX."""
