"""The general method for a surface and a precoder."""
