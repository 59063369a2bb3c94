"""The compiled parts of the RIS methods. Importing anything here loads Numba."""
