"""Reading and writing users' files. SciPy and h5py load only when a file needs them."""
