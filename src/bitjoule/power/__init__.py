"""Energy-efficient power control in interference networks."""

from bitjoule.power.api import compare, evaluate, load_result, solve
from bitjoule.power.baselines import SCA, WMMSE, BestLink, FullPower, OnOff, Selfish
from bitjoule.power.certified import Global
from bitjoule.power.learning.policy import Policy, load_policy
from bitjoule.power.learning.training import train
from bitjoule.power.loading import load
from bitjoule.power.local import Local
from bitjoule.power.problem import Problem
from bitjoule.power.result import Result
from bitjoule.power.scenarios import from_channels, multicell

__all__ = [
    "SCA",
    "WMMSE",
    "BestLink",
    "FullPower",
    "Global",
    "Local",
    "OnOff",
    "Policy",
    "Problem",
    "Result",
    "Selfish",
    "compare",
    "evaluate",
    "from_channels",
    "load",
    "load_policy",
    "load_result",
    "multicell",
    "solve",
    "train",
]
