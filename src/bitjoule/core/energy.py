"""What a piece of work cost: time, and joules where they can be measured or estimated."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bitjoule.fields import number

POWERCAP = Path("/sys/class/powercap")
_POLL_SECONDS = 5.0  # far shorter than the minutes in which a RAPL counter wraps


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    joules: float | None = None
    source: str = "not measured"  # or "measured (…)" or "estimated (…)"

    def __add__(self, other: "Cost") -> "Cost":
        joules = None if self.joules is None or other.joules is None else self.joules + other.joules
        return Cost(
            self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds, joules, self.source
        )


class _Rapl:
    """One zone's counter, in microjoules, which restarts from 0 at `max_energy_range_uj`."""

    def __init__(self, zone: Path) -> None:
        self._file = zone / "energy_uj"
        self._range = int((zone / "max_energy_range_uj").read_text())
        self._last, self._total = int(self._file.read_text()), 0

    def joules(self) -> float:
        now = int(self._file.read_text())
        self._total += now - self._last + (self._range if now < self._last else 0)
        self._last = now
        return self._total * 1e-6


def _rapl_zones(root: Path) -> list[_Rapl]:
    """Packages and memory. Cores lie inside a package, and `psys` contains it all again."""
    try:
        zones = [(zone, (zone / "name").read_text()) for zone in sorted(root.glob("intel-rapl:*"))]
        return [_Rapl(zone) for zone, name in zones if name.startswith(("package", "dram"))]
    except (OSError, ValueError):  # since Linux 5.10 only root may read them
        return []


def _gpus() -> list[Any]:
    import pynvml

    try:
        pynvml.nvmlInit()
        handles = [pynvml.nvmlDeviceGetHandleByIndex(i) for i in range(pynvml.nvmlDeviceGetCount())]
        _gpu_joules(handles)
    except pynvml.NVMLError:
        return []
    return handles


def _gpu_joules(handles: list[Any]) -> float:
    import pynvml

    return 1e-3 * float(sum(map(pynvml.nvmlDeviceGetTotalEnergyConsumption, handles)))


class Meter:
    """Meters work through RAPL and NVML where they can be read.

    Those counters cover whole processors and cards, other programs and idle draw included.
    Without RAPL, `watts` (per busy core) turns CPU seconds into an estimate.
    """

    def __init__(self, watts: float | str | None = None, *, powercap: Path = POWERCAP) -> None:
        self.watts = None if watts is None else number("watts", watts, 1e-6, 1e6, "W")
        self._zones, self._gpus = _rapl_zones(powercap), _gpus()
        self._lock = threading.Lock()

    @property
    def source(self) -> str:
        if self._zones:
            return "measured (RAPL and NVML)" if self._gpus else "measured (RAPL)"
        if self.watts is not None:
            gpu = ", plus the GPU as measured by NVML" if self._gpus else ""
            return f"estimated ({self.watts:g} W per busy core{gpu})"
        return "measured (NVML: the GPU only)" if self._gpus else "not measured"

    def _counted(self) -> float:
        with self._lock:
            return sum(zone.joules() for zone in self._zones) + _gpu_joules(self._gpus)

    def _poll(self, done: threading.Event) -> None:
        while not done.wait(_POLL_SECONDS):
            self._counted()

    @contextlib.contextmanager
    def measure(self, costs: dict[str, Cost], phase: str) -> Iterator[None]:
        """Put the cost of the `with` block in `costs[phase]`."""
        done = threading.Event()
        if self._zones:
            threading.Thread(target=self._poll, args=(done,), daemon=True).start()
        before, wall, cpu = self._counted(), time.perf_counter(), time.process_time()
        try:
            yield
        finally:
            done.set()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        joules = self._counted() - before + (0 if self._zones else (self.watts or 0) * cpu)
        known = self._zones or self._gpus or self.watts
        costs[phase] = Cost(wall, cpu, joules if known else None, self.source)
