"""What a piece of work cost: time, and joules where they can be measured or estimated."""

import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bitjoule.fields import number

POWERCAP = Path("/sys/class/powercap")
_POLL_SECONDS = 5.0  # far shorter than the minutes in which a RAPL counter wraps
_TICK_SECONDS = 1 / 64  # of Windows' CPU clock
_CLOCK_TICKS = sys.platform == "win32"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    joules: float | None = None
    source: str = "not measured"  # or "measured (…)" or "estimated (…)"

    def __add__(self, later: "Cost") -> "Cost":
        seconds = self.seconds + later.seconds
        cpu_seconds = self.cpu_seconds + later.cpu_seconds
        if self.joules is None or later.joules is None:
            return Cost(seconds, cpu_seconds)
        return Cost(seconds, cpu_seconds, self.joules + later.joules, later.source)


class Stopwatch:
    """Wall and CPU time since it was made."""

    def __init__(self) -> None:
        self._wall = time.perf_counter()
        self._cpu = time.process_time()

    def cost(self) -> Cost:
        """Where the CPU clock is too coarse to tell it from the wall time, that stands in."""
        wall = time.perf_counter() - self._wall
        cpu = time.process_time() - self._cpu
        if _CLOCK_TICKS and abs(cpu - wall) < _TICK_SECONDS:
            return Cost(wall, wall)
        return Cost(wall, cpu or min(wall, _TICK_SECONDS))


class _Counter:
    """Joules since it was made. One that fails is `lost`, and never costs the user an answer."""

    def __init__(self, read: Callable[[], int], joules_per_count: float, wraps_at: int = 0) -> None:
        self._read = read
        self._joules_per_count = joules_per_count
        self._wraps_at = wraps_at
        self._last = read()
        self._total = 0
        self.lost = False

    def joules(self) -> float:
        try:
            now = self._read()
        except (OSError, ValueError):
            self.lost = True
        else:
            step = now - self._last + (self._wraps_at if now < self._last else 0)
            self.lost |= step < 0  # a card's restarts with its driver
            self._total += step
            self._last = now
        return self._total * self._joules_per_count


def _read_number(path: Path) -> int:
    return int(path.read_text())


def _rapl_zones(root: Path) -> list[_Counter]:
    """Packages and memory. Cores lie inside a package, and `psys` contains it all again."""
    try:
        return [
            _Counter(
                functools.partial(_read_number, zone / "energy_uj"),
                1e-6,
                _read_number(zone / "max_energy_range_uj"),
            )
            for zone in sorted(root.glob("intel-rapl:*"))
            if (zone / "name").read_text().startswith(("package", "dram"))
        ]
    except (OSError, ValueError):  # since Linux 5.10 only root may read them
        return []


def _cards() -> tuple[list[_Counter], int]:
    """The counters of the NVIDIA cards that have one, and the number of all cards."""
    import pynvml

    def millijoules(index: int) -> int:
        try:
            card = pynvml.nvmlDeviceGetHandleByIndex(index)
            return pynvml.nvmlDeviceGetTotalEnergyConsumption(card)
        except pynvml.NVMLError as error:
            raise OSError from error

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError:
        return [], 0
    counters = []
    for index in range(count):
        with contextlib.suppress(OSError):  # cards before Volta have none
            counters.append(_Counter(functools.partial(millijoules, index), 1e-3))
    return counters, count


class Meter:
    """Meters work through RAPL and NVML where they can be read.

    Those counters cover whole processors and cards, other programs and idle draw included.
    Without RAPL, `watts` (per busy core) turns CPU seconds into an estimate.
    """

    def __init__(self, watts: float | str | None = None, *, powercap: Path = POWERCAP) -> None:
        self.watts = None if watts is None else number("watts", watts, 1e-6, 1e6, "W")
        self._zones = _rapl_zones(powercap)
        self._cards, self._card_count = _cards()
        self._lock = threading.Lock()

    @property
    def source(self) -> str:
        nvml = "NVML"
        if len(self._cards) < self._card_count:
            nvml += f" on {len(self._cards)} of {self._card_count} cards"
        if self._zones:
            return f"measured (RAPL and {nvml})" if self._cards else "measured (RAPL)"
        if self.watts is not None:
            gpu = f", plus the GPU as measured by {nvml}" if self._cards else ""
            return f"estimated ({self.watts:g} W per busy core{gpu})"
        return f"measured ({nvml}: the GPU only)" if self._cards else "not measured"

    def _readings(self) -> dict[_Counter, float]:
        """Of the counters that still work."""
        with self._lock:
            readings = {counter: counter.joules() for counter in self._zones + self._cards}
            self._cards = [card for card in self._cards if not card.lost]
            if any(zone.lost for zone in self._zones):
                self._zones = []
            return {counter: readings[counter] for counter in self._zones + self._cards}

    def _poll(self, done: threading.Event) -> None:
        while not done.wait(_POLL_SECONDS):
            self._readings()

    @contextlib.contextmanager
    def measure(self, costs: dict[str, Cost], phase: str) -> Iterator[None]:
        """Put the cost of the `with` block in `costs[phase]`."""
        done = threading.Event()
        if self._zones:
            threading.Thread(target=self._poll, args=(done,), daemon=True).start()
        before = self._readings()
        stopwatch = Stopwatch()
        try:
            yield
        finally:
            done.set()
        timed = stopwatch.cost()
        parts = [joules - before[counter] for counter, joules in self._readings().items()]
        if self.watts is not None and not self._zones:
            parts.append(self.watts * timed.cpu_seconds)
        joules = sum(parts) if parts else None
        costs[phase] = Cost(timed.seconds, timed.cpu_seconds, joules, self.source)
