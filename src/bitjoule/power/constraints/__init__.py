"""What limits the powers."""

from bitjoule.power.constraints.link_limit import LinkLimit, NotNegative

CONSTRAINTS = (
    NotNegative(),
    LinkLimit(),
)
