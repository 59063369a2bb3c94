"""Figures fit for a paper. Each function returns one, and saves it if given a path.

All take `style`, which is "default", "ieee" or "ieee-wide", and `ax` to draw on axes of your own.
"""

from bitjoule.plots.curves import comparison, convergence, training
from bitjoule.plots.distributions import cdf
from bitjoule.plots.solutions import links, surface
from bitjoule.plots.sweeps import sweep
from bitjoule.plots.tables import table

__all__ = ["cdf", "comparison", "convergence", "links", "surface", "sweep", "table", "training"]
