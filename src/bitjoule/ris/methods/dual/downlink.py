"""Between the kernels' points and answers, in double precision."""

from typing import NamedTuple

import numpy as np

from bitjoule.fields import Array
from bitjoule.ris.constraints.quadratic_form import QuadraticForm, Whitening
from bitjoule.ris.design import Design
from bitjoule.ris.fitting import at_the_budgets, within_budgets
from bitjoule.ris.kernels.precoding import precoder_for
from bitjoule.ris.methods.dual.assembly import Layout
from bitjoule.ris.methods.dual.model import Parts
from bitjoule.ris.model import squared
from bitjoule.ris.problem import Problem
from bitjoule.shares import backoff_for, share_of

_NEARLY_ALL = 0.95  # at the cap itself the slope is 0


class Found(NamedTuple):
    points: Array  # (S, size)
    ratios: Array  # (S,): from the streams' numbers to their amplitudes
    caps: Array  # (1 or S,): as in `level`


def locate(
    problem: Problem, layout: Layout, caps: Array, start: tuple[Array, ...], points: Array
) -> None:
    """Fill in the points of a start. The downlink's powers are close enough to the uplink's."""
    design, count = problem.design(*start), len(problem)
    points[:, layout.surface] = problem.hardware.free(problem, design.setting)
    amplitudes = np.sqrt(
        squared(design.beams).sum(2) / (problem.unit_power()[:, None, None] + 1e-300)
    )
    points[:, layout.slots] = np.hypot.reduce(amplitudes, 1)
    if caps.any():
        share = design.spent / (problem.unit_power() * caps + 1e-300)
        points[:, -1] = backoff_for(np.minimum(share, _NEARLY_ALL))
    if layout.vectors.stop == layout.vectors.start:
        return
    if problem.shape.user_antennas > 1:
        amplitudes = np.ascontiguousarray(amplitudes[..., None] * _receivers(design)).view(float)
    points[:, layout.vectors] = amplitudes.reshape(count, -1)


def _receivers(design: Design) -> Array:
    """(S, F, slots, R): each stream's MMSE receiver, as a row of length 1."""
    carriers, users, receiving, streams, _ = design.shape
    heard = design.heard.reshape(-1, carriers, users, receiving, users * streams)
    wanted = np.einsum("sfkrkd->sfkrd", heard.reshape(*heard.shape[:-1], users, streams))
    modes, strengths, _ = np.linalg.svd(heard, full_matrices=False)  # they span all that is heard
    powers = strengths**2 + design.row_noise.mean(-1, keepdims=True)
    filters = modes @ (modes.conj().mT @ wanted / powers[..., None])
    filters /= np.linalg.norm(filters, axis=-2, keepdims=True) + 1e-300
    return filters.conj().mT.reshape(len(heard), carriers, -1, receiving)


def _streams(surface: Design, vectors: Array) -> tuple[Array, Array]:
    """Each stream's row (S, F, slots, M), for noise of 1, and its amplitude in the uplink."""
    problem, (carriers, users, receiving, streams, antennas) = surface.problem, surface.shape
    if receiving > 1:
        vectors = np.ascontiguousarray(vectors).view(complex)
    vectors = vectors.reshape(-1, carriers, users, streams, receiving)
    channel = surface.rows.reshape(-1, carriers, users, receiving, antennas)
    added = problem.hardware.unwanted(surface, np.zeros((*channel.shape[:-1], 0)))
    thermal = problem.stacked("noise")[:, None, :, None]
    amplitudes = np.sqrt(squared(vectors).sum(-1) + squared(vectors @ added).sum(-1) / thermal)
    rows = vectors @ channel / (amplitudes * np.sqrt(thermal) + 1e-300)[..., None]
    return rows.reshape(len(rows), carriers, -1, antennas), amplitudes.reshape(
        len(rows), carriers, -1
    )


def _priced_form(surface: Design, prices: Array, spent: Array) -> QuadraticForm:
    """Λ, with the last price on everything that is spent."""
    problem, charge, first = surface.problem, prices[:, -1:] / spent[:, None], 0
    form = QuadraticForm(np.maximum(charge, 1e-30) * np.ones(problem.antennas))
    for budget in problem.budgets:
        count = budget.limits(problem).shape[1]
        price = prices[:, first : first + count] + charge * budget.is_spent
        form, first = form.plus(budget.quadratic_form(surface, price)), first + count
    return form._replace(diagonal=np.where(problem.live_antennas(np), form.diagonal, np.inf))


def _design(
    problem: Problem, parts: Parts, layout: Layout, setting: Array, found: Found
) -> tuple[Design, Array]:
    """The design with the uplink's rates, and its streams' rows."""
    surface, (points, ratios, caps) = Design(problem, np, None, setting), found
    scale = (ratios * np.sqrt(problem.unit_power()))[:, None]
    if layout.vectors.stop == layout.vectors.start:
        rows = surface.rows / np.sqrt(problem.noise)[..., None, :, None]
        amplitudes = np.abs(points[:, layout.slots]) * scale
    else:
        rows, amplitudes = _streams(surface, points[:, layout.vectors] * scale)
    slots, antennas = rows.shape[2:]
    if parts.budgets:
        spent = np.where(caps > 0, caps * share_of(np, points[:, -1]), 1)
        whitening = Whitening(_priced_form(surface, points[:, layout.prices], spent))
        white = whitening.of_rows(rows).reshape(-1, slots, antennas)
        beams = precoder_for(white, amplitudes.reshape(-1, slots))
        beams = whitening.of_beams(beams.reshape(*rows.shape[:2], antennas, slots))
    else:
        beams = precoder_for(rows.reshape(-1, slots, antennas), amplitudes.reshape(-1, slots))
    precoder = beams.reshape(-1, *problem.shape_of(problem.VARIABLES["precoder"]))
    return surface.with_precoder(precoder), rows


def design_of(problem: Problem, parts: Parts, layout: Layout, found: Found) -> Design:
    hardware = problem.hardware
    setting = hardware.allowed(
        problem, hardware.setting(np, problem, found.points[:, layout.surface])
    )
    design, rows = _design(problem, parts, layout, setting, found)
    if not parts.has_multipliers:
        return design
    if parts.budgets and parts.budgets.LIMITS_SURFACE:
        design, rows = _design(problem, parts, layout, parts.budgets.refilled(design), found)
    if parts.floors or parts.utility.HAS_MULTIPLIERS:
        from bitjoule.ris.methods.dual.landing import land

        design = land(design, rows, parts.utility)
    return (at_the_budgets if problem.goal.spends_all else within_budgets)(design)
