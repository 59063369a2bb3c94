"""What limits a precoder, and what it must reach."""

from bitjoule.parts.rate_floor import RateFloor
from bitjoule.parts.sinr_floor import SinrFloor
from bitjoule.ris.constraints.antenna_power import AntennaPower
from bitjoule.ris.constraints.station_power import StationPower
from bitjoule.ris.constraints.surface_power import SurfacePower
from bitjoule.ris.constraints.total_power import TotalPower

CONSTRAINTS = (
    TotalPower(),
    AntennaPower(),
    StationPower(),
    SurfacePower(),
    RateFloor(),
    SinrFloor(),
)
