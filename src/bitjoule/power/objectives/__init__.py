"""What power control can aim at."""

from bitjoule.parts.least_power import LeastPower
from bitjoule.parts.max_min import MaxMin
from bitjoule.parts.proportional_fair import ProportionalFair
from bitjoule.parts.sum_rate import SumRate
from bitjoule.power.objectives.gee import GlobalEfficiency
from bitjoule.power.objectives.wmee import LeastEfficiency
from bitjoule.power.objectives.wsee import SumEfficiency

OBJECTIVES = (
    SumEfficiency(),
    GlobalEfficiency(),
    LeastEfficiency(),
    SumRate(),
    MaxMin(),
    ProportionalFair(),
    LeastPower(),
)
