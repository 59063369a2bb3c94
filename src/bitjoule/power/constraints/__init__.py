"""What limits the powers."""

from bitjoule.power.constraints.floors import LinkRateFloor, LinkSinrFloor
from bitjoule.power.constraints.link_limit import LinkLimit, NotNegative
from bitjoule.power.constraints.total_limit import TotalLimit

CONSTRAINTS = (
    NotNegative(),
    LinkLimit(),
    TotalLimit(),
    LinkRateFloor(),
    LinkSinrFloor(),
)
