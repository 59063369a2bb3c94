"""The two jobs, whose code is imported only once a command needs it."""

import importlib
from typing import Any

JOBS = {
    "ris": "Precoder and phases for a reconfigurable intelligent surface.",
    "power": "Energy-efficient power control in interference networks.",
}


def library(kind: str) -> Any:
    return importlib.import_module(f"bitjoule.{kind}.api")


def loading(kind: str) -> Any:
    return importlib.import_module(f"bitjoule.{kind}.loading")
