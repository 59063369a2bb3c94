"""The RIS methods. Each loads Numba or JAX only when it runs."""
