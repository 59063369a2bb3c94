"""Local search, for large networks."""

from bitjoule.power.methods.local.method import Local

__all__ = ["Local"]
