"""The SNR gap, the pre-log factor and rates per hertz."""

import json
import shlex
import sys

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.cli import main
from bitjoule.power.api import FAMILY
from tests.power.attacks import OBJECTIVES
from tests.power.test_policy_limits import stored
from tests.truth import power_value

PHYSICAL = ["multicell", "d2d", "cell_free"]
MODEL = {"snr_gap": [2, 4, 1], "pre_log": 0.25, "per_hertz": True}


def folded(problem):
    """The same rates without the keywords: a weaker own gain, and a narrower band."""
    gains = problem.gains / np.where(np.eye(problem.users), problem.snr_gap[:, None], 1)
    return problem.replace(gains=gains, bandwidth=problem.pre_log, **dict.fromkeys(MODEL))


@pytest.mark.parametrize("scenario", PHYSICAL)
@pytest.mark.parametrize("bandwidth", [1, "1Hz", 20])
def test_a_bandwidth_that_would_remove_the_noise_is_refused(scenario, bandwidth):
    with pytest.raises(bj.InputError, match="per_hertz=True"):
        FAMILY.generate(scenario, samples=1, bandwidth=bandwidth)
    own_noise = FAMILY.generate(scenario, samples=1, bandwidth=bandwidth, noise="-100dBm")
    assert own_noise.noise == pytest.approx(1e-13, abs=0)


@pytest.mark.parametrize("scenario", PHYSICAL)
def test_rates_per_hertz_keep_the_noise(scenario):
    usual = FAMILY.generate(scenario, samples=3, users=4)
    plain = FAMILY.generate(scenario, samples=3, users=4, per_hertz=True, pre_log=0.9)
    result = bj.power.solve(plain)
    assert result.unit.endswith("/Hz")
    assert result.value == pytest.approx(0.9 * bj.power.solve(usual).value / usual.bandwidth, 2e-6)


@pytest.mark.parametrize(
    ("floor", "rate", "sinr"),
    [
        ({"min_rate": "1bit/s/Hz"}, 1, 4 * 3),
        ({"min_rate": "1kbit/s"}, 1, 4 * 3),
        ({"min_sinr": 28}, 1.5, 28),
    ],
)
@pytest.mark.parametrize(("per_hertz", "hertz"), [(True, 1), (False, 1e3)])
def test_only_a_rate_floor_counts_the_gap(floor, rate, sinr, per_hertz, hertz):
    fields = {"snr_gap": 4, "pre_log": 0.5, "bandwidth": "1kHz", "per_hertz": per_hertz}
    problem = bj.power.Problem(gains=[[100]], objective="least-power", **fields, **floor)
    result = bj.power.solve(problem)
    assert (result.power[0], result.rates[0]) == pytest.approx((sinr / 100, rate * hertz))
    assert problem.design(result.power[None]).sinr == pytest.approx(sinr)
    assert not bj.power.evaluate(problem, 0.999 * result.power).feasible


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_method_takes_them(objective):
    problem = bj.power.cell_free(
        samples=3, users=3, objective=objective, min_rate=0.05, p_max=1, **MODEL
    )
    for kind in FAMILY.methods.values():
        if kind().ignores(problem) or (kind.name == "general" and objective != "sum-rate"):
            continue
        result = bj.power.solve(problem, kind())
        truth = [power_value(problem[s], result.power[s]) for s in range(3)]
        assert result.value == pytest.approx(truth)
        peer = "global" if kind.name == "general" else kind()
        same = folded(problem.replace(min_rate=None, objective=None)).replace(
            objective=objective, min_rate=0.05, min_rate_unit="bit/s"
        )
        assert result.value == pytest.approx(bj.power.solve(same, peer).value, rel=1e-4)


@pytest.mark.parametrize("kind", ["gnn", "ann-direct"])
def test_a_policy_sees_the_gap(kind):
    problem = bj.power.multicell(samples=20, users=2, snr_gap="6dB", pre_log=0.5)
    power = bj.power.solve(problem, stored(kind)).power
    assert power == pytest.approx(bj.power.solve(folded(problem), stored(kind)).power, abs=1e-5)


@pytest.mark.parametrize("suffix", ["npz", "mat", "h5"])
def test_they_survive_a_file(suffix, tmp_path):
    problem = bj.power.d2d(samples=2, users=3, min_rate="1kbit/s", **MODEL)
    problem.save(tmp_path / f"a.{suffix}")
    assert bj.power.load(tmp_path / f"a.{suffix}").digest() == problem.digest()
    assert (problem.format_version(), bj.power.d2d(samples=1).format_version()) == (3, 1)


def test_the_command_and_a_sweep_take_them(tmp_path, monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["bitjoule", *shlex.split(line)])
        with pytest.raises(SystemExit, match="0"):
            main.main()
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    problem = bj.power.d2d(samples=2, users=3, snr_gap="6dB", pre_log=0.5, per_hertz=True)
    values = bj.power.solve(problem).value
    drawn = "--scenario d2d --samples 2 --option users=3 --no-labels"
    run(f"power generate {drawn} --snr-gap 6dB --per-hertz true -o a.npz --json")
    solved = run("power solve a.npz --pre-log 0.5 --json")
    assert (solved["unit"], solved["value"]) == ("bit/s/Hz", pytest.approx(values))
    (tmp_path / "study.toml").write_text(
        'kind = "power"\nmethods = ["global"]\nsamples = 2\n[scenario]\nname = "d2d"\nusers = 3\n'
        'snr_gap = ["0dB", "6dB"]\npre_log = 0.5\nper_hertz = true\n'
    )
    swept = bj.sweep("study.toml", workers=1).value.squeeze()
    assert swept.isel(snr_gap=1).values == pytest.approx(values)
    assert (swept.isel(snr_gap=0).values > values).all()


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"snr_gap": 0}, "snr_gap"), ({"snr_gap": -3}, "6dB"), ({"pre_log": 90}, "pre_log")],
)
def test_bad_values_are_refused(fields, words):
    with pytest.raises(bj.InputError, match=words):
        bj.power.d2d(samples=1, **fields)
