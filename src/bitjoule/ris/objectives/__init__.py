"""What a surface and a precoder can be chosen for."""

from bitjoule.ris.objectives.energy_efficiency import EnergyEfficiency
from bitjoule.ris.objectives.sum_rate import PlainSumRate

OBJECTIVES = (
    PlainSumRate(),
    EnergyEfficiency(),
)
