"""Against the layout in the kernel's Documentation/power/powercap/powercap.rst."""

import time

import pynvml
import pytest

import bitjoule as bj
from bitjoule.core import energy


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


def test_long_work_survives_several_wraps(tmp_path, count, monkeypatch):
    monkeypatch.setattr(energy, "_POLL_SECONDS", 0.001)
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


def test_a_gpu_counts_in_millijoules(tmp_path, monkeypatch):
    readings = iter([0, 5000, 7500])
    for name, stand_in in {
        "Init": list,
        "DeviceGetCount": lambda: 1,
        "DeviceGetHandleByIndex": str,
        "DeviceGetTotalEnergyConsumption": lambda _: next(readings),
    }.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", stand_in)
    cost = metered(bj.Meter(powercap=tmp_path), list)
    assert (cost.joules, cost.source) == (2.5, "measured (NVML: the GPU only)")


def test_phases_are_kept_apart(tmp_path):
    result = bj.ris.solve(bj.ris.rician(samples=2), "random", meter=bj.Meter(5, powercap=tmp_path))
    assert list(result.costs) == ["compilation", "training", "solving"]
    assert result.cost.joules == pytest.approx(
        result.costs["training"].joules + result.costs["solving"].joules
    )
