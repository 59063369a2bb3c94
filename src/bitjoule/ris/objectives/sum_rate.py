"""The weighted sum rate, which every RIS method takes for granted."""

from collections.abc import Set
from typing import Any

from bitjoule.parts.sum_rate import SumRate


class PlainSumRate(SumRate):
    def demands(self, problem: Any) -> Set[str]:
        return set()
