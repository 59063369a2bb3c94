"""Sweeps: methods against parameters, resumable and on any number of machines."""
