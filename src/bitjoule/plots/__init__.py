"""Figures fit for a paper. Each function returns one, and saves it if given a path."""

from bitjoule.plots.curves import comparison, convergence, training
from bitjoule.plots.solutions import links, surface
from bitjoule.plots.sweeps import sweep

__all__ = ["comparison", "convergence", "links", "surface", "sweep", "training"]
