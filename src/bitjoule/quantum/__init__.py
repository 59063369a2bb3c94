"""Quantum neural networks and circuits, simulated on a classical machine."""

from bitjoule.quantum.circuit import Circuit
from bitjoule.quantum.network import Network, load_network

__all__ = ["Circuit", "Network", "load_network"]
