"""The best way to spend transmit power: RIS beamforming and energy-efficient power control."""

import importlib
from typing import TYPE_CHECKING, Any

from bitjoule._version import __version__
from bitjoule.errors import InputError

if TYPE_CHECKING:
    from bitjoule import plots, power, quantum, ris
    from bitjoule.core.changes import changed
    from bitjoule.core.comparison import Comparison
    from bitjoule.core.metering import Cost, Meter
    from bitjoule.core.method import Answer, Method, Run, Status, batched, option
    from bitjoule.core.result import Evaluation
    from bitjoule.files.catalogue import read_variables
    from bitjoule.studies.running import load_sweep, sweep

# Loaded on first use, so that importing the package and `--help` stay quick.
_SUBPACKAGES = ("plots", "power", "quantum", "ris")
_HOMES = {
    "Answer": "core.method",
    "Comparison": "core.comparison",
    "Cost": "core.metering",
    "Evaluation": "core.result",
    "Meter": "core.metering",
    "Method": "core.method",
    "Run": "core.method",
    "Status": "core.method",
    "batched": "core.method",
    "changed": "core.changes",
    "load_sweep": "studies.running",
    "option": "core.method",
    "read_variables": "files.catalogue",
    "sweep": "studies.running",
}
__all__ = [
    "Answer",
    "Comparison",
    "Cost",
    "Evaluation",
    "InputError",
    "Meter",
    "Method",
    "Run",
    "Status",
    "__version__",
    "batched",
    "changed",
    "load_sweep",
    "option",
    "plots",
    "power",
    "quantum",
    "read_variables",
    "ris",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"bitjoule.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"bitjoule.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'bitjoule' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
