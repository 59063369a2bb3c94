"""Every method meets every part: it solves it, or refuses it by name."""

import jax
import numpy as np
import pytest

import bitjoule as bj
from bitjoule.ris.api import FAMILY
from tests.ris import wide_truth

METHODS = FAMILY.methods
PARTS = {
    "energy-efficiency": {"objective": "energy-efficiency", "p_circuit": 1.0, "p_element": 0.01},
    "max-min": {"objective": "max-min"},
    "proportional-fair": {"objective": "proportional-fair"},
    "least-power": {"objective": "least-power", "min_rate": 1.0},
    "min_rate": {"min_rate": [0.5, 2.0]},
    "user_antennas": {"user_antennas": 2},
    "carriers": {"carriers": 2},
    "antenna_power": {"antenna_power": [0.1, 0.2, 0.3, 0.4]},
    "station_power": {"stations": 2, "station_power": [0.3, 0.7]},
    "phase_bits": {"phase_bits": 2},
    "min_amplitude": {"min_amplitude": 0.3},
    "active": {"surface": "active", "surface_power": 2.0, "surface_noise": 0.01},
    "star": {"surface": "star", "sides": [0, 1], "star_mode": "coupled"},
    "beyond-diagonal": {"surface": "beyond-diagonal", "group": 2},
}
QUICK = {
    "dnn": {"steps": 5},
    "general": {"starts": 8},
    "sdr": {"iterations": 2},
} | {name: {"epochs": 20, "hidden": 8} for name in METHODS if name.startswith("gm")}


@pytest.fixture(autouse=True)
def quick_compilation(monkeypatch, tmp_path):
    """These problems are so small that compiling takes nearly all the time."""
    monkeypatch.setenv("BITJOULE_CACHE_DIR", str(tmp_path))
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def drawn(**settings):
    return bj.ris.rician(
        samples=None, elements=4, users=2, antennas=4, snr_db=10, direct_db=0, **settings
    )


def checked(one, result):
    answer = result.precoder, result.coefficients
    wide_truth.check_limits(one, *answer)
    assert result.value == pytest.approx(wide_truth.value(one, *answer), rel=1e-8, abs=1e-12)
    floors = 0 if one.min_rate is None else one.min_rate
    assert result.feasible == np.all(wide_truth.rates(one, *answer) >= floors * (1 - 1e-6))
    return 1 / result.value if result.less_is_better else result.value


@pytest.mark.parametrize("part", PARTS)
def test_every_method_solves_or_refuses(part):
    one, merits = drawn(**PARTS[part]), {}
    for name, kind in METHODS.items():
        try:
            result = bj.ris.solve(one, kind(**QUICK.get(name, {})))
        except bj.InputError as error:
            assert name not in ("dual", "general", "random", "random-phases", "no-ris")
            assert name in str(error)
            continue
        merit = checked(one.without_surface() if name == "no-ris" else one, result)
        merits[name] = merit if result.feasible and name != "no-ris" else 0
    assert min(merits["dual"], merits["general"] * 1.03) >= 0.995 * max(merits.values())


@pytest.mark.parametrize(
    "settings",
    [
        PARTS["active"] | PARTS["least-power"] | {"max_gain": 4.0},
        PARTS["star"] | PARTS["max-min"] | PARTS["carriers"] | PARTS["user_antennas"],
        PARTS["phase_bits"]
        | PARTS["energy-efficiency"]
        | PARTS["min_rate"]
        | PARTS["antenna_power"],
    ],
    ids=["active", "star", "discrete"],
)
def test_parts_combine(settings):
    one = drawn(**settings)
    ours, reference = bj.ris.solve(one), bj.ris.solve(one, "general")
    assert ours.method == "dual"
    assert ours.feasible
    assert checked(one, ours) >= 0.99 * checked(one, reference)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"objective": "least-power"}, "min_rate"),
        ({"min_rate": -1}, "min_rate"),
        ({"min_rate": 1, "min_sinr": 1}, "min_sinr"),
        ({"surface": "beyond-diagonal", "group": 3}, "group"),
        ({"surface": "star"}, "sides"),
        ({"surface": "star", "sides": [0, 2]}, "sides"),
        ({"surface_power": 1.0}, "active"),
        ({"user_antennas": 3}, "user_antennas"),
        ({"carriers": 3}, "carriers"),
        ({"stations": 3, "station_power": 1.0}, "stations"),
    ],
)
def test_bad_parts_are_refused(settings, words):
    with pytest.raises(bj.InputError, match=words):
        drawn().replace(**settings)


def test_a_power_for_each_antenna_points_to_its_keyword():
    with pytest.raises(bj.InputError, match="antenna_power"):
        bj.ris.rician(samples=3, antennas=4).replace(power=[1, 2, 3, 4])


def test_replace_undoes_a_part_and_takes_other_sizes():
    one = drawn()
    assert one.replace(min_amplitude=0.2).replace(min_amplitude=None).steepness is None
    plain = bj.ris.Problem(bs_ris=one.bs_ris, ris_user=one.ris_user, power=1, noise=1)
    assert plain.replace(bs_ris=np.ones((4, 7))).antennas == 7


@pytest.mark.parametrize(
    ("part", "words"),
    [("active", "surface_power"), ("star", "sum"), ("beyond-diagonal", "unitary")],
)
def test_evaluate_names_what_coefficients_break(part, words):
    one = drawn(**PARTS[part])
    answer = bj.ris.solve(one, "random")
    assert bj.ris.evaluate(one, answer.precoder, coefficients=answer.coefficients).feasible
    scored = bj.ris.evaluate(one, answer.precoder, coefficients=100 * answer.coefficients)
    assert not scored.feasible
    assert words in str(scored.violations)
