"""The global optimum, with a proof."""

from bitjoule.power.methods.certified.budgets import MOST_CERTIFIED
from bitjoule.power.methods.certified.method import Global

__all__ = ["MOST_CERTIFIED", "Global"]
