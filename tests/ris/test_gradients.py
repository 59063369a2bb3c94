"""The gradients that `dual` climbs by, against finite differences of its own objective."""

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.compiled.jit import entry
from bitjoule.compiled.lbfgs import GRADIENT, POINT, new_lbfgs
from bitjoule.compiled.references import by_reference
from bitjoule.compiled.simd import padded
from bitjoule.ris.kernels.paths import new_paths, pack
from bitjoule.ris.kernels.phases import IDEAL
from bitjoule.ris.methods.dual import elements, reduced, robust, search, streams, utilities
from bitjoule.ris.methods.dual.assembly import Layout, new_model, parts_of
from bitjoule.ris.methods.dual.model import CAP, WEIGHT

ACTIVE = {"surface": "active", "surface_power": 2, "surface_noise": 0.1}


def gradient_and_slopes(value, rows, free):
    value()
    point, gradient = rows[POINT].copy(), rows[GRADIENT, free]

    def moved(place, step):
        rows[POINT] = point
        rows[POINT, place] += step
        return value()

    return gradient, [(moved(place, 1e-5) - moved(place, -1e-5)) / 2e-5 for place in free]


@entry
def evaluate(given, rows, links, reach, first):
    model = by_reference(given)
    if first:
        pack(model.paths, links, 0, reach)
        elements.load(model.elements, 0)
        streams.load(model.streams, 0)
        utilities.load(model.utility, 0, 1.0)
        if len(model.floors):
            utilities.load(model.floors, 0, 1.0)
        reduced.reset(model, rows)
        elements.begin(model.elements, rows)
        streams.gather(model.streams, rows)
    return reduced.merit(model, rows)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_amplitude": 0.3, "objective": "energy-efficiency", "p_circuit": 0.5, "min_rate": 9},
        {"surface": "star", "sides": [0, 1, 1], "objective": "max-min"},
        {"surface": "beyond-diagonal", "group": 3, "objective": "proportional-fair"},
        {"user_antennas": 2, "carriers": 2, "antenna_power": [0.1, 0.2, 0.3]},
        ACTIVE | {"max_gain": 2, "user_antennas": 2},
        ACTIVE | {"antennas": 13, "elements": 3, "carriers": 2, "antenna_power": 0.1},
        ACTIVE | {"objective": "energy-efficiency", "p_circuit": 0.5},
        {"users": 24, "weights": None, "objective": "proportional-fair"},
    ],
    ids=["lossy", "star", "blocks", "rows", "active", "tall", "spending", "crowded"],
)
def test_gradient_matches_finite_differences(settings):
    sizes = {"samples": 1, "users": 3, "antennas": 3, "elements": 6, "weights": [1, 2, 0.5]}
    problem = bj.ris.rician(**sizes | settings, snr_db=0, direct_db=0)
    parts, shape = parts_of(problem), problem.shape
    layout, links = Layout.of(problem, parts), search._links(problem, parts)
    paths = new_paths(
        shape.rows, padded(links.incident.shape[2]), shape.antennas, links.incident.shape[1]
    )
    uplinks = parts.streams.new(shape, layout.vectors.start)
    rows = new_lbfgs(layout.size, float).rows
    model = new_model(problem, parts, layout, paths, uplinks, rows)
    model.users[WEIGHT], model.numbers[CAP] = problem.weights, search._levels(problem, parts)[0, 0]
    everywhere = np.arange(layout.size)
    streams_at = (
        everywhere[layout.vectors] if parts.streams.size(shape) else everywhere[layout.slots]
    )
    free = np.r_[everywhere[layout.surface], streams_at, -1]
    rows[POINT, layout.slots] = 1
    rows[POINT, free] = np.random.default_rng(0).uniform(0.3, 1.5, len(free))
    evaluate(model, rows, links, np.zeros(shape.rows), True)
    gradient, slopes = gradient_and_slopes(
        lambda: evaluate(model, rows, links, np.zeros(shape.rows), False), rows, free
    )
    assert np.count_nonzero(gradient) > 0.8 * len(free)
    assert gradient == pytest.approx(slopes, rel=1e-5, abs=1e-7)


@entry
def _sampled_value(model, rows, links):
    pack(model.paths, links, 0, model.ratios[0])
    return robust.log_value(model, rows)


def test_gradient_under_channel_error_matches_finite_differences():
    rng = np.random.default_rng(0)
    links = bj.ris.rician(samples=1, users=3, antennas=2, elements=6, snr_db=0, direct_db=0).links()
    model, size = robust.new_sampled(new_paths(3, 6, 2, 1), IDEAL, 2, 16, False, float)
    model.weights[:], model.cost[:] = [1, 2, 0.5], [0.7, 0.4]
    model.spread[:], model.draws[:] = rng.random((2, 3)), rng.normal(size=model.draws.shape)
    rows, free = new_lbfgs(size, float).rows, np.r_[0:6, 8:20, -1]
    rows[POINT, free] = rng.uniform(0.3, 1.5, len(free))
    gradient, slopes = gradient_and_slopes(lambda: _sampled_value(model, rows, links), rows, free)
    assert gradient.all()
    assert gradient == pytest.approx(slopes, rel=1e-5, abs=1e-7)
