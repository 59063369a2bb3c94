"""Dissipative quantum neural networks, simulated on a classical machine."""

from bitjoule.quantum.network import Network

__all__ = ["Network"]
