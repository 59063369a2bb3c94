"""The classical baselines, and their kernel."""
