"""The JAX side of the learning methods. Importing anything here loads JAX."""
