"""The global optimum, with a proof."""

from bitjoule.power.methods.certified.method import MOST_CERTIFIED, Global

__all__ = ["MOST_CERTIFIED", "Global"]
