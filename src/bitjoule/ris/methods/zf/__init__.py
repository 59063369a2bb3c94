"""The zero-forcing baseline, and its kernel."""
