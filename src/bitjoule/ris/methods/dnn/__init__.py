"""The deep-learning baseline, on JAX."""
