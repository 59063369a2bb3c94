"""Quantities written with a unit, such as "30dBm" or "180 kHz"."""

import math
import re

from bitjoule.errors import InputError

RATE = "bit/s[/Hz]"  # either of RATE_UNITS; `rate_unit` tells which a text has
_PER_SECOND = {
    prefix + bits: factor
    for bits in ("bit/s", "bps")
    for prefix, factor in (("", 1.0), ("k", 1e3), ("M", 1e6), ("G", 1e9))
}
_PER_HERTZ = {"bit/s/Hz": 1.0, "bps/Hz": 1.0}
RATE_UNITS = {"bit/s": _PER_SECOND, "bit/s/Hz": _PER_HERTZ}
_FACTORS = {
    "W": {"kW": 1e3, "W": 1.0, "mW": 1e-3, "uW": 1e-6, "nW": 1e-9, "pW": 1e-12},
    "Hz": {"Hz": 1.0, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9, "THz": 1e12},
    "rad": {"rad": 1.0, "deg": math.pi / 180},
    **RATE_UNITS,
    RATE: _PER_SECOND | _PER_HERTZ,
    "ratio": {},
    "": {},
}
_DECIBELS = {"W": {"dBW": 0.0, "dBm": -30.0}, "ratio": {"dB": 0.0}}
_QUANTITY = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*((?:[^\W\d]|/)*)")
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{MICRO SIGN}": "u", "\u03bc": "u"})


def parse(text: str, unit: str, name: str) -> float:
    """`text` as a number of `unit`: such as "W" or "Hz", or "" for none."""
    factors, decibels = _FACTORS[unit], _DECIBELS.get(unit, {})
    known = [*factors, *decibels]
    match = _QUANTITY.fullmatch(text.translate(_TYPOGRAPHY).strip())
    if match is None:
        units = f", alone or with a unit: {', '.join(known)}" if known else ""
        raise InputError(f"{name} is {text!r}, which is not a number. Write one like 0.5{units}.")
    number, written = float(match[1]), match[2]
    spelled = next((each for each in known if each.lower() == written.lower()), None)
    # Case is free, except where it separates milli from mega.
    if written and (spelled is None or written in ("MW", "mHz")):
        remedy = f"Use one of {', '.join(known)}" if known else "Give a plain number"
        raise InputError(f"{name} is {text!r}, with the unknown unit {written!r}. {remedy}.")
    if spelled in decibels:
        number = from_db(number + decibels[spelled])
    elif spelled:
        number *= factors[spelled]
    if not math.isfinite(number):
        raise InputError(f"{name} is {text!r}, which is too large. Check the number and its unit.")
    return number


def parse_list(text: str, unit: str, name: str) -> float | list[float]:
    """One quantity, or several between commas."""
    items = text.split(",")
    if len(items) == 1:
        return parse(text, unit, name)
    if len({item.strip()[-1:].isalpha() for item in items}) > 1:
        raise InputError(
            f"{name} is {text!r}. Write decimals with a point, and in a list give a unit to "
            "every value or to none."
        )
    return [parse(item, unit, name) for item in items]


def rate_unit(text: str) -> str | None:
    """Which of RATE_UNITS `parse` gives this text in. None for a bare number."""
    ending = text.strip().lower()
    for unit, spellings in RATE_UNITS.items():
        if ending.endswith(tuple(each.lower() for each in spellings)):
            return unit
    return None


def from_db(decibels: float) -> float:
    return math.inf if decibels > 3000 else 10 ** (decibels / 10)
