"""The default method, and its kernels."""
