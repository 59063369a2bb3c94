"""The kernels that several RIS methods share. Importing anything here loads Numba."""
