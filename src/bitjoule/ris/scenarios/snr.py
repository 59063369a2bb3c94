"""The budget and the noise, for the scenarios whose links have a mean gain of 1."""

from bitjoule.errors import InputError
from bitjoule.fields import Array, number
from bitjoule.ris.problem import Problem
from bitjoule.ris.scenarios.drawing import (
    Settings,
    Sizes,
    decibels,
    has_other_budget,
    needs_total_power,
    problem_of,
    seeks_least_power,
    with_noise,
)
from bitjoule.units import from_db

_USUAL_POWER = 1000.0  # watts
_USUAL_SNR_DB = 20


def _watts_matter(settings: Settings) -> bool:
    """Whether the scale of `power` shows beside its ratio to the noise.

    A named surface counts, so that one study can hold a passive surface against an active one.
    """
    names = [name for name, field in Problem.FIELDS.items() if field.unit == "W"]
    named = any(settings.get(name) is not None for name in (*names, "surface"))
    return named or seeks_least_power(settings)


def _check_one_ratio(power: float | str | None, snr_db: float | None, settings: Settings) -> None:
    """Rates depend on power over noise alone, so exactly one thing may set that ratio."""
    if settings.get("noise") is not None and snr_db is not None:
        raise InputError(
            "snr_db and noise both set the noise, so one would have no effect. "
            "Give snr_db alone, or power and noise."
        )
    if power is not None and not _watts_matter(settings):
        raise InputError(
            "power has no effect on the rates here, because the noise follows it at snr_db. "
            "Give snr_db alone, or power and noise."
        )


def problem_at_snr(
    sizes: Sizes,
    links: dict[str, Array],
    power: float | str | None,
    snr_db: float | None,
    settings: Settings,
) -> Problem:
    """The SNR is the whole budget over the noise of all carriers."""
    _check_one_ratio(power, snr_db, settings)
    if power is None and needs_total_power(settings):
        power = _USUAL_POWER
    settings = settings | {"power": power}
    if settings.get("noise") is not None:
        return problem_of(sizes, links, settings)
    watts: float | Array = _USUAL_POWER
    if power is not None:
        watts = number("power", power, 1e-20, 1e20, "W")
    elif has_other_budget(settings):
        totals = problem_of(sizes, links, with_noise(settings, 1.0)).unit_power()
        watts = totals if len(totals) > 1 else float(totals[0])
    snr = from_db(decibels("snr_db", _USUAL_SNR_DB if snr_db is None else snr_db, -200, 200))
    return problem_of(sizes, links, with_noise(settings, watts / snr / (sizes.carriers or 1)))
