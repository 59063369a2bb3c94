"""What no radio does. A file that says so has been read in the wrong unit, or with the wrong sign.

Only files and scenarios are checked: in Python, a `Problem` may have any numbers.
"""

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Array

HIGHEST_SNR_DB = 200
_NARROWEST = 1e3  # Hz. Less is a wish for bit/s/Hz, or a number of kHz or MHz.
_ROUNDING = 1.01  # of an amplitude of 1 that a table gives to two digits


def check_snr(snr: float, remedy: str) -> None:
    if snr > 10 ** (HIGHEST_SNR_DB / 10):
        raise InputError(
            f"These numbers give an SNR of {10 * np.log10(snr):.0f} dB, which no radio link has. "
            f"{remedy} If they are divided by the noise already, give a noise of 1."
        )


def check_noise_band(hertz: float, for_per_hertz: str) -> None:
    """Of a bandwidth from which a scenario's noise follows."""
    if hertz < _NARROWEST:
        raise InputError(
            f"bandwidth is {hertz:g} Hz, and this scenario's noise follows from it, so there would "
            f'be almost none. {for_per_hertz} For another band, write its unit, like "5MHz". For '
            "a band that really is under 1 kHz, give its noise."
        )


def check_states(states: Array, remedy: str) -> None:
    largest = np.abs(states).max()
    if largest > _ROUNDING:
        raise InputError(
            f"A state has the amplitude {largest:.3g} ({20 * np.log10(largest):+.1f} dB), but a "
            f"passive element cannot amplify. {remedy}"
        )


def check_losses(gains: Array) -> None:
    """Of the gains that path losses gave."""
    if (gains > 1).any() and ((gains >= 1) | (gains == 0)).all():
        raise InputError(
            "As path losses, these numbers make every path amplify. "
            "If they are gains and not losses, leave out --losses."
        )


def check_amplitudes(amplitudes: Array) -> None:
    """Of a table, where a minus sign is far likelier to mean decibels or angles than a phase."""
    if amplitudes.dtype.kind != "c" and (amplitudes < 0).any():
        raise InputError(
            f"The table has {amplitudes.min():g}, but an amplitude that is not complex cannot be "
            "negative. For decibels say --db. If its columns hold different things, or signed "
            "channels, work out the gains in Python, from bitjoule.read_variables."
        )
