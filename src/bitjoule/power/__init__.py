"""Energy-efficient power control in interference networks."""

from bitjoule.power.api import compare, evaluate, load_result, solve
from bitjoule.power.loading import load
from bitjoule.power.methods.baselines import SCA, WMMSE, BestLink, FPLinQ, FullPower, OnOff, Selfish
from bitjoule.power.methods.certified import Global
from bitjoule.power.methods.general import General
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.policies.loading import load_policy
from bitjoule.power.methods.policies.policy import Policy
from bitjoule.power.methods.policies.report import Report
from bitjoule.power.methods.policies.training import train
from bitjoule.power.problem import Problem
from bitjoule.power.result import Result
from bitjoule.power.scenarios import cell_free, d2d, from_channels, multicell, rayleigh

__all__ = [
    "SCA",
    "WMMSE",
    "BestLink",
    "FPLinQ",
    "FullPower",
    "General",
    "Global",
    "Local",
    "OnOff",
    "Policy",
    "Problem",
    "Report",
    "Result",
    "Selfish",
    "cell_free",
    "compare",
    "d2d",
    "evaluate",
    "from_channels",
    "load",
    "load_policy",
    "load_result",
    "multicell",
    "rayleigh",
    "solve",
    "train",
]
