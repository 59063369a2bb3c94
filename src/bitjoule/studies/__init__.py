"""Sweeps: methods against parameters, over many channels, resumable and on any number of machines."""
