"""Against the layout in the kernel's Documentation/power/powercap/powercap.rst."""

import sys
import time
import types

import pynvml
import pytest

import bitjoule as bj
from bitjoule.core import metering


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    def fail():
        raise pynvml.NVMLError(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)

    monkeypatch.setattr(pynvml, "nvmlInit", fail)


@pytest.fixture
def count(tmp_path):
    zones = {"0": "package-0", "0:0": "core", "0:1": "dram", "1": "package-1", "2": "psys"}

    def write(microjoules):
        for number, name in zones.items():
            zone = tmp_path / f"intel-rapl:{number}"
            zone.mkdir(exist_ok=True)
            for file, text in (
                ("name", name),
                ("max_energy_range_uj", 10_000_000),
                ("energy_uj", microjoules),
            ):
                (zone / "new").write_text(f"{text}\n")
                (zone / "new").replace(zone / file)

    write(7_000_000)
    return write


def metered(meter, work):
    costs = {}
    with meter.measure(costs, "work"):
        work()
    return costs["work"]


@pytest.mark.parametrize(("later", "joules"), [(9_000_000, 2), (1_000_000, 4)])
def test_packages_and_memory_count_once_also_across_a_wrap(tmp_path, count, later, joules):
    cost = metered(bj.Meter(watts=99, powercap=tmp_path), lambda: count(later))
    assert cost.joules == pytest.approx(3 * joules)
    assert cost.source == "measured (RAPL)"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot replace a file that is open")
def test_long_work_survives_several_wraps(tmp_path, count, monkeypatch):
    monkeypatch.setattr(metering, "_POLL_SECONDS", 0.001)
    meter = bj.Meter(powercap=tmp_path)

    def work():
        for value in (3_000_000, 9_000_000, 5_000_000):
            count(value)
            while any(zone._last != value for zone in meter._zones):
                time.sleep(0.001)

    assert metered(meter, work).joules == pytest.approx(3 * 18)


def test_without_counters_joules_need_a_wattage(tmp_path, count):
    (tmp_path / "intel-rapl:1" / "energy_uj").unlink()
    assert metered(bj.Meter(powercap=tmp_path), list).joules is None
    cost = metered(bj.Meter("20W", powercap=tmp_path), lambda: sum(range(10**5)))
    assert cost.joules == pytest.approx(20 * cost.cpu_seconds)
    assert cost.source.startswith("estimated")


@pytest.fixture
def cards(monkeypatch):
    """Each card's counter in millijoules, or the code of its error."""
    counters = []

    def read(card):
        if isinstance(counters[card], str):
            raise pynvml.NVMLError(getattr(pynvml, f"NVML_ERROR_{counters[card]}"))
        return counters[card]

    for name, stand_in in {
        "Init": list,
        "DeviceGetCount": lambda: len(counters),
        "DeviceGetHandleByIndex": int,
        "DeviceGetTotalEnergyConsumption": read,
    }.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", stand_in)
    return lambda values: counters.__setitem__(slice(None), values)


ONE_OF_TWO = "measured (NVML on 1 of 2 cards: the GPU only)"


@pytest.mark.parametrize(
    ("before", "after", "joules", "source"),
    [
        ([5000, 0], [7500, 500], 3, "measured (NVML: the GPU only)"),
        (["NOT_SUPPORTED", 5000], ["NOT_SUPPORTED", 7500], 2.5, ONE_OF_TWO),
        ([1000, 5000], ["GPU_IS_LOST", 7500], 2.5, ONE_OF_TWO),
        ([1000, 5000], [10, 7500], 2.5, ONE_OF_TWO),
        ([1000], ["GPU_IS_LOST"], None, "not measured"),
    ],
)
def test_each_card_counts_while_it_can(tmp_path, cards, before, after, joules, source):
    cards(before)
    cost = metered(bj.Meter(powercap=tmp_path), lambda: cards(after))
    assert (cost.joules, cost.source) == (joules, source)


def test_a_comparison_outlives_its_card(cards):
    def loses_it(problem):
        cards(["GPU_IS_LOST"])
        return problem.p_max

    cards([0])
    compared = bj.power.compare(bj.power.multicell(samples=2), ["full-power", loses_it])
    assert compared.rows[0].mean == compared.rows[1].mean
    assert "NVML" not in compared.rows[1].energy_source
    assert "loses_it" in str(compared)


def test_a_zone_that_vanishes_leaves_the_estimate(tmp_path, count):
    meter = bj.Meter(20, powercap=tmp_path)
    cost = metered(meter, (tmp_path / "intel-rapl:1" / "energy_uj").unlink)
    assert cost.joules == pytest.approx(20 * cost.cpu_seconds)
    assert cost.source.startswith("estimated")


@pytest.mark.parametrize(
    ("wall", "ticks", "cpu"), [(0.001, 0, 0.001), (0.001, 1, 0.001), (1, 128, 2), (9, 0, 1 / 64)]
)
def test_a_coarse_cpu_clock_never_reads_zero(tmp_path, monkeypatch, wall, ticks, cpu):
    clocks = types.SimpleNamespace(
        perf_counter=iter([0, wall]).__next__, process_time=iter([0, ticks / 64]).__next__
    )
    monkeypatch.setattr(metering, "time", clocks)
    monkeypatch.setattr(metering, "_CLOCK_TICKS", True)
    cost = metered(bj.Meter(10, powercap=tmp_path), list)
    assert (cost.cpu_seconds, cost.joules) == pytest.approx((cpu, 10 * cpu))


def test_phases_are_kept_apart(tmp_path):
    result = bj.ris.solve(bj.ris.rician(samples=2), "random", meter=bj.Meter(5, powercap=tmp_path))
    assert list(result.costs) == ["compilation", "training", "solving"]
    assert result.cost.joules == pytest.approx(
        result.costs["training"].joules + result.costs["solving"].joules
    )
