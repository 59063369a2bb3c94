"""What the elements can do."""

from bitjoule.ris.surfaces.active import Active
from bitjoule.ris.surfaces.beyond_diagonal import BeyondDiagonal
from bitjoule.ris.surfaces.lossy import Lossy
from bitjoule.ris.surfaces.measured import Measured
from bitjoule.ris.surfaces.quantised import Quantised
from bitjoule.ris.surfaces.star import Star
from bitjoule.ris.surfaces.surface import Surface

# In turn, each takes over from the surface so far where its keywords are given.
SURFACES: tuple[type[Surface], ...] = (
    Lossy,
    Quantised,
    Measured,
    Active,
    Star,
    BeyondDiagonal,
)
