"""A limit for each of several stations, which transmit jointly."""

from typing import Any

from bitjoule.core.keywords import Count, Keywords, Quantity, count_keyword, keyword
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Field
from bitjoule.ris.constraints.budget import AntennaBudget


class StationKeywords(Keywords):
    stations: Count = count_keyword(
        AXES["b"][1],
        needs="station_power",
        help="B: the antennas form this many equal, consecutive blocks.",
    )
    station_power: Quantity = keyword(
        Field("b", unit="W", needs="stations", help="Each station's limit; or one for each.")
    )


class StationPower(AntennaBudget):
    name = "station_power"
    words = "a station sends more than station_power"
    keywords = StationKeywords

    def check(self, problem: Any) -> None:
        if problem.antennas % problem.stations:
            raise InputError(
                f"The {problem.antennas} antennas do not form {problem.stations} equal stations. "
                "Give a divisor as stations; pad a smaller station with antennas of zero gain."
            )
