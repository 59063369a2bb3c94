"""Precoders and phase shifts for a reconfigurable intelligent surface."""

from bitjoule.ris.alternating import AO, WMMSE
from bitjoule.ris.api import compare, evaluate, load_result, solve
from bitjoule.ris.dnn import DNN
from bitjoule.ris.dual import Dual
from bitjoule.ris.gmlb import GMLB, GMML, DualGMLB, UnregulatedGMLB
from bitjoule.ris.loading import load, load_states
from bitjoule.ris.problem import Problem
from bitjoule.ris.result import Result
from bitjoule.ris.scenarios import geometric, moving, rician
from bitjoule.ris.simple import NoRIS, Random, RandomPhases, Rounded, Trusting

__all__ = [
    "AO",
    "DNN",
    "GMLB",
    "GMML",
    "WMMSE",
    "Dual",
    "DualGMLB",
    "NoRIS",
    "Problem",
    "Random",
    "RandomPhases",
    "Result",
    "Rounded",
    "Trusting",
    "UnregulatedGMLB",
    "compare",
    "evaluate",
    "geometric",
    "load",
    "load_result",
    "load_states",
    "moving",
    "rician",
    "solve",
]
