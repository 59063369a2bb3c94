"""The axes that a problem declares: carriers, and the users' antennas and streams."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import Field, ShapeError

LETTERS = {"carriers": "f", "user_antennas": "Rd"}
_PRECODER = Field("mk", "complex", widest="fmkd", help='"W[m,k]".')


def declared(keywords: Mapping[str, Any]) -> str:
    return "".join(letters for name, letters in LETTERS.items() if keywords.get(name) is not None)


@functools.cache
def variables(letters: str, setting: tuple[str, Field]) -> dict[str, Field]:
    return dict([("precoder", _PRECODER.widened(letters)), setting])


@contextlib.contextmanager
def advice(keywords: Mapping[str, Any]) -> Iterator[None]:
    """Add to a complaint about shapes the keyword that may have been meant."""
    try:
        yield
    except ShapeError as error:
        raise InputError(f"{error} {_advice(error.name, keywords)}".strip()) from None


def _advice(name: str, keywords: Mapping[str, Any]) -> str:
    links = [keywords[each] for each in ("bs_ris", "direct") if keywords[each] is not None]
    if name == "power":
        fits = any(np.shape(link)[-1:] == np.shape(keywords[name]) for link in links)
        return "For a limit on each antenna, give antenna_power." if fits else ""
    if name not in ("bs_ris", "ris_user", "direct", "cascade", "noise", "weights"):
        return ""
    said = [f"{each}={keywords[each]}" for each in LETTERS if keywords[each] is not None]
    rule = "An axis of the users' antennas needs user_antennas=R, and one of carriers carriers=F."
    return f"{rule} You gave {' and '.join(said)}." if said else rule
