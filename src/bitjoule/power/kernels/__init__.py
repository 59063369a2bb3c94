"""The Numba code that several methods share."""
