"""The methods of power control. Only their kernel modules load Numba."""
