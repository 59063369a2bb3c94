"""What power control can maximise."""

from bitjoule.parts.sum_rate import SumRate
from bitjoule.power.objectives.gee import GlobalEfficiency
from bitjoule.power.objectives.wmee import LeastEfficiency
from bitjoule.power.objectives.wsee import SumEfficiency

OBJECTIVES = (
    SumEfficiency(),
    GlobalEfficiency(),
    LeastEfficiency(),
    SumRate(),
)
