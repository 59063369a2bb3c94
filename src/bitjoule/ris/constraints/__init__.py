"""What limits a precoder."""

from bitjoule.ris.constraints.total_power import TotalPower

CONSTRAINTS = (TotalPower(),)
