"""The compiled parts of the power methods. Importing anything here loads Numba."""
