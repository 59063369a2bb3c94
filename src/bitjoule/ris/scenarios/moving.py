"""Rician links over time."""

import math
from typing import Any

import numpy as np

from bitjoule.core.seeds import complex_normal, generator, sample_range
from bitjoule.errors import InputError
from bitjoule.fields import number
from bitjoule.ris.problem import Problem
from bitjoule.ris.scenarios.drawing import Sizes, with_lines
from bitjoule.ris.scenarios.fading import (
    Taps,
    check_scattered,
    rician_factor,
    rician_fading,
    tapped_line,
)
from bitjoule.ris.scenarios.rician import draw_hops, sight_to_users
from bitjoule.ris.scenarios.snr import problem_at_snr


def _check_parts(kappa: float, correlation: float | None, drift: float | str | None) -> None:
    if drift is not None and kappa == 0:
        raise InputError(
            "drift turns the line of sight, and with kappa 0 there is none. "
            "Leave drift out, or give a positive kappa."
        )
    if correlation is not None and kappa == math.inf:
        raise InputError(
            "correlation is that of the scattered part, and with an infinite kappa there is none. "
            "Leave correlation out, or give a finite kappa."
        )


def moving(
    *,
    samples: int = 1000,
    antennas: int = 4,
    elements: int = 32,
    users: int = 4,
    user_antennas: int | None = None,
    stations: int = 1,
    surfaces: int = 1,
    carriers: int | None = None,
    taps: Taps | None = None,
    snr_db: float | None = None,
    kappa: float | str = 10,
    power: float | str | None = None,
    correlation: float | None = None,
    drift: float | str | None = None,
    seed: int = 0,
    first: int = 0,
    **settings: Any,
) -> Problem:
    """`rician` over time: the samples are successive steps of users who move past the surface.

    Each tap of a user's scattered part keeps `correlation` (0.99 by default) from one step to the
    next, by Gauss–Markov. Each of its lines of sight turns by `drift` radians a step (0.001 by
    default), in a direction of its own. `bs_ris` stays put.
    """
    span, factor = sample_range(samples, first), rician_factor("kappa", kappa)
    sizes = Sizes(stations, antennas, surfaces, elements, users, user_antennas, carriers)
    sizes = sizes.checked(span.stop)
    settings = with_lines(settings, sizes)
    line = tapped_line(taps, sizes.carriers)
    check_scattered([factor], taps=taps)
    _check_parts(factor, correlation, drift)
    kept = number("correlation", 0.99 if correlation is None else correlation, -1, 1)
    turn = number("drift", 0.001 if drift is None else drift, 0, 1, "rad")

    rng, pairs = generator(seed, "moving"), (sizes.users, sizes.surfaces)
    leaving = rng.uniform(-np.pi / 2, np.pi / 2, pairs)
    arriving = generator(seed, "moving arrays").uniform(-np.pi / 2, np.pi / 2, pairs)
    turned = rng.choice([-turn, turn], pairs) * np.array(span)[:, None, None]
    scatter = complex_normal(rng, span.stop, len(line.powers), sizes.rows, sizes.all_elements)
    for step in range(1, span.stop):
        scatter[step] = kept * scatter[step - 1] + math.sqrt(1 - kept**2) * scatter[step]
    sight = sight_to_users(sizes, leaving + turned, arriving + turned)
    bs_ris, _ = draw_hops(sizes, line, factor, seed, range(1))
    links = {
        "bs_ris": bs_ris[0],
        "ris_user": rician_fading(sight, line.response(scatter[span.start :]), factor),
    }
    return problem_at_snr(sizes, links, power, snr_db, settings).as_drawn(samples, first)
