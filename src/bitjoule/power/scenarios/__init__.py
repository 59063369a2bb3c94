"""The field's usual random networks."""

from bitjoule.power.scenarios.cell_free import cell_free
from bitjoule.power.scenarios.d2d import d2d
from bitjoule.power.scenarios.multicell import from_channels, multicell
from bitjoule.power.scenarios.rayleigh import rayleigh

__all__ = ["cell_free", "d2d", "from_channels", "multicell", "rayleigh"]
