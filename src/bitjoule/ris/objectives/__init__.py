"""What a surface and a precoder can be chosen for."""

from bitjoule.parts.least_power import LeastPower
from bitjoule.parts.max_min import MaxMin
from bitjoule.parts.proportional_fair import ProportionalFair
from bitjoule.ris.objectives.energy_efficiency import EnergyEfficiency
from bitjoule.ris.objectives.sum_rate import PlainSumRate

OBJECTIVES = (
    PlainSumRate(),
    EnergyEfficiency(),
    MaxMin(),
    ProportionalFair(),
    LeastPower(),
)
