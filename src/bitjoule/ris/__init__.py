"""Precoders and phase shifts for a reconfigurable intelligent surface."""

from bitjoule.ris.api import compare, evaluate, load_result, solve
from bitjoule.ris.loading import load
from bitjoule.ris.methods.ablations import NoRIS, RandomPhases, Rounded, Trusting
from bitjoule.ris.methods.alternating.method import AO, WMMSE
from bitjoule.ris.methods.dnn.method import DNN
from bitjoule.ris.methods.dual.method import Dual
from bitjoule.ris.methods.general.method import General
from bitjoule.ris.methods.gmlb.method import GMLB, GMML, DualGMLB, UnregulatedGMLB
from bitjoule.ris.methods.random import Random
from bitjoule.ris.methods.sdr.method import SDR
from bitjoule.ris.methods.zf.method import ZF
from bitjoule.ris.problem import Problem
from bitjoule.ris.result import Result
from bitjoule.ris.scenarios.geometric import geometric
from bitjoule.ris.scenarios.moving import moving
from bitjoule.ris.scenarios.rician import rician
from bitjoule.ris.state_tables import load_states

__all__ = [
    "AO",
    "DNN",
    "GMLB",
    "GMML",
    "SDR",
    "WMMSE",
    "ZF",
    "Dual",
    "DualGMLB",
    "General",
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
