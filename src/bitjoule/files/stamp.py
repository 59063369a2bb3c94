"""What every stored file says about itself."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bitjoule._version import __version__
from bitjoule.errors import InputError

NEWEST_FORMAT = 3


def stamp(kind: str, format_version: int = 1) -> dict[str, Any]:
    """A file takes the oldest version whose readers understand all of it."""
    return {"format": f"bitjoule-{kind}", "format_version": format_version, "version": __version__}


def check_version(path: Path, record: Mapping[str, Any]) -> None:
    if float(record["format_version"]) > NEWEST_FORMAT:
        raise InputError(
            f"{path} has format version {record['format_version']}, from bitjoule "
            f"{record.get('version')}. Upgrade bitjoule to open it."
        )
