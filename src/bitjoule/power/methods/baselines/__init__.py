"""The baselines."""

from bitjoule.power.methods.baselines.method import (
    SCA,
    WMMSE,
    BestLink,
    FPLinQ,
    FullPower,
    OnOff,
    Selfish,
    baselines_for,
)

__all__ = ["SCA", "WMMSE", "BestLink", "FPLinQ", "FullPower", "OnOff", "Selfish", "baselines_for"]
