"""Seeded channel models. Sample i depends on the seed and on i, not on the number of samples."""
