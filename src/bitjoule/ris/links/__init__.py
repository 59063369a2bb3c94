"""How the channels are given, and the rates that follow from them."""

from bitjoule.ris.links.carriers import Carriers
from bitjoule.ris.links.cascade import Cascade
from bitjoule.ris.links.estimated import Estimated
from bitjoule.ris.links.link import Link
from bitjoule.ris.links.two_hops import TwoHops
from bitjoule.ris.links.user_antennas import UserAntennas

# In turn, each takes over from the link so far where its keywords are given.
LINKS: tuple[type[Link], ...] = (
    TwoHops,
    Cascade,
    Carriers,
    UserAntennas,
    Estimated,
)
