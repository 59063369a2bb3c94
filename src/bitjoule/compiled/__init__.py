"""Numba building blocks. Importing anything here loads Numba."""
