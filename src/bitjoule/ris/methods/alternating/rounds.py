"""The two classical methods that take turns between receivers, precoder and phases."""

from typing import NamedTuple

from bitjoule.compiled.control import Control, begin, record, row_of, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.lbfgs import GRADIENT, POINT, SCALE
from bitjoule.compiled.simd import abs2, fma, lanes, load, store, total
from bitjoule.compiled.vectors import get
from bitjoule.core.method import Status
from bitjoule.fields import Array
from bitjoule.ris.kernels.paths import form_channel, pack
from bitjoule.ris.kernels.phases import IDEAL, pull_back, set_phases
from bitjoule.ris.methods.alternating.phases import conjugate_gradient, fix_precoder, sweep_elements
from bitjoule.ris.methods.alternating.precoder import (
    rate_at_full_power,
    split_gradient,
    update_precoder,
)
from bitjoule.ris.methods.alternating.receivers import differentiate
from bitjoule.ris.methods.alternating.turns import LAST_PHASES, Turns, link_sizes
from bitjoule.ris.model import Links

_CONVERGED, _BUDGET, _DIVERGED = map(int, (Status.CONVERGED, Status.BUDGET, Status.DIVERGED))
_MOST_IDLE = 1000  # every plain round gains, unless the SNR is so high that rounding swamps it


class Schedule(NamedTuple):
    iterations: int
    precoder_steps: int
    phase_steps: int  # with none, the phases take their closed form
    tol: float
    extrapolate: bool


class Samples(NamedTuple):
    combiners: Array  # (1 or S, F·K, D, R): the receivers to start from
    phases: Array  # (S, N): the start, and then the answer
    precoder: Array  # (S, F, M, K·D)
    status: Array


@inner
def set_gradients(turns: Turns, rate: float) -> None:
    """Of the log of the rate: `by_beams`, and the phases' GRADIENT and SCALE."""
    differentiate(turns, rate)
    split_gradient(turns)
    pull_back(turns.paths, turns.rows, turns.by_channel, turns.phases)


@inner
def _gain_in_sight(turns: Turns, rate: float) -> float:
    """The squared gradient of the log of the rate over its curvature: 0 at a stationary point.

    A round's own gain cannot tell: at high SNR it is tiny, however far there is to go.
    """
    set_gradients(turns, rate)
    beams, phases, length, radial = turns.beams, turns.phases, 0.0, 0.0
    for i in range(len(beams)):
        for m in range(0, beams.shape[2], lanes(beams)):
            slope = load(turns.by_beams, (i, m))
            length += total(abs2(slope))
            radial += total(slope * load(beams, (i, m))).real
    gain = (length - radial * radial) / radial  # along the sphere ‖W‖ = 1
    for n in range(phases.shape[1]):
        gain += 0.5 * phases[GRADIENT, n] * phases[GRADIENT, n] * phases[SCALE, n]
    return gain


@inline
def set_channel(turns: Turns) -> None:
    set_phases(turns.paths, IDEAL, turns.phases)
    form_channel(turns.paths, turns.rows, turns.channel)


@inner
def _extrapolate(turns: Turns, momentum: float) -> float:
    """Go on by `momentum` times the last round's move. Returns the rate there."""
    rows, beams = turns.phases, turns.beams
    for n in range(0, rows.shape[1], lanes(rows)):
        phases = load(rows, (POINT, n))
        store(rows, (POINT, n), fma(phases - load(rows, (LAST_PHASES, n)), momentum, phases))
        store(rows, (LAST_PHASES, n), phases)
    for i in range(len(beams)):
        for m in range(0, beams.shape[2], lanes(beams)):
            beam = load(beams, (i, m))
            store(beams, (i, m), fma(beam - load(turns.last_beams, (i, m)), momentum, beam))
            store(turns.last_beams, (i, m), beam)
    set_channel(turns)
    return rate_at_full_power(turns)


@inline
def _start(turns: Turns, links: Links, samples: Samples, s: int) -> float:
    """Regularised zero forcing, for the given phases and receivers."""
    pack(turns.paths, links, s, turns.reach)
    for n in range(samples.phases.shape[1]):
        turns.phases[POINT, n] = samples.phases[s, n]
    set_channel(turns)
    receivers, weights, (size, own) = turns.receivers, row_of(links.weights, s), link_sizes(turns)
    for link in range(len(receivers.weights)):
        weight = receivers.weights[link] = weights[link % len(weights)] / turns.shape.carriers
        even = weight**-0.5 if weight > 0 else 0.0  # so that the weights cancel
        for d in range(own):
            for r in range(size):
                receivers.combiners[link, d, r] = row_of(samples.combiners, s)[link, d, r] * even
            for j in range(own):
                receivers.roots[link, d, j] = even if j == d else 0.0
    return update_precoder(turns)


@inline
def _round(turns: Turns, control: Control, schedule: Schedule, elements: int, rate: float) -> float:
    """The phases for this precoder, then the precoder for those phases."""
    if elements:
        fix_precoder(turns)
        if schedule.phase_steps:
            conjugate_gradient(turns, control, schedule.phase_steps, schedule.tol)
        else:
            sweep_elements(turns, elements)
        form_channel(turns.paths, turns.rows, turns.channel)
    for _ in range(schedule.precoder_steps):
        before, rate = rate, update_precoder(turns)
        if not rate - before > schedule.tol * rate or stopped(control):
            break
    return rate


@inline
def _keep(turns: Turns, samples: Samples, s: int) -> None:
    carriers, antennas, streams = samples.precoder.shape[1:]
    for f in range(carriers):
        for i in range(streams):
            for m in range(antennas):
                samples.precoder[s, f, m, i] = get(turns.beams, f * streams + i, m)
    for n in range(samples.phases.shape[1]):
        samples.phases[s, n] = turns.phases[POINT, n]


@entry
def alternate(
    turns: Turns, control: Control, schedule: Schedule, links: Links, samples: Samples
) -> None:
    """To a stationary point, with Nesterov's momentum, restarted after a loss."""
    status, elements = samples.status, samples.phases.shape[1]
    for s in range(len(status)):
        begin(control, s)
        best = rate = _start(turns, links, samples, s)
        _keep(turns, samples, s)
        record(control, rate)
        status[s] = _BUDGET if rate > 0 else _CONVERGED
        streak = idle = 0  # rounds since the last loss, and since the last gain
        for _ in range(schedule.iterations):
            if status[s] != _BUDGET or stopped(control):
                break
            last = rate
            rate = _extrapolate(turns, streak / (streak + 3) if schedule.extrapolate else 0.0)
            rate = _round(turns, control, schedule, elements, rate)
            streak = streak + 1 if rate > last else 0
            idle = 0 if rate > best else idle + 1
            if rate > best:
                best = rate
                _keep(turns, samples, s)
            record(control, rate)
            settled = max(rate - last, best - rate) <= schedule.tol * rate
            if settled and _gain_in_sight(turns, rate) <= schedule.tol:
                status[s] = _CONVERGED
            elif idle > _MOST_IDLE:
                status[s] = _DIVERGED
