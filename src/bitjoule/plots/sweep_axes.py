"""A sweep's axis as figures and tables show it."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from matplotlib.axes import Axes

from bitjoule.core.scales import prefixed
from bitjoule.core.summary import with_unit
from bitjoule.fields import Array

if TYPE_CHECKING:
    from xarray import DataArray

_TITLES = {
    "snr_db": "SNR",
    "elements": "Surface elements N",
    "p_max": "Power limit",
    "p_total": "Total power limit",
    "power": "Transmit power",
    "csi_error": "Channel error variance",
    "min_sinr": "SINR target",
    "min_rate": "Minimum rate",
    "ris_position": "Surface position",
    "bs_position": "Base station position",
}
_SYMBOLS = {"elements": "N", "users": "K", "snr_db": "SNR"}
_DECIBELS = {"dBW": 0, "dBm": 30, "dB": 0}
_LETTERS_ACROSS = 44  # that fit side by side under a panel


@dataclass(frozen=True)
class Axis:
    name: str
    title: str
    unit: str
    texts: list[str]  # its values, without the unit
    places: Array | None  # None for values that have no order, such as names

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of(cls, coordinate: "DataArray") -> Self:
        """In decibels if the study wrote it so."""
        name, values, notes = str(coordinate.name), coordinate.values, coordinate.attrs
        words = notes.get("long_name", name).removesuffix("_db").replace("_", " ")
        title = _TITLES.get(name, words[:1].upper() + words[1:])
        unit = notes.get("written_in") or notes.get("units", "")
        if values.dtype.kind not in "iuf":
            texts = [str(each) for each in values]
            places, along = _path(texts, unit == "m")
            return cls(name, title + along, unit if along else "", texts, places)
        if unit in _DECIBELS and "written_in" in notes:
            values = np.round(10 * np.log10(values) + _DECIBELS[unit], 9) + 0.0
        else:
            factor, unit = prefixed(values, unit)
            values = values if factor == 1 else values / factor
        unit = unit or ("dB" if name.endswith("_db") else "")
        return cls(name, title, unit, [f"{each:.10g}" for each in values], values)

    @property
    def label(self) -> str:
        return with_unit(self.title, self.unit)

    def setting(self, place: int) -> str:
        """Such as "power = 30 dBm". A name stands alone."""
        text = self.texts[place]
        if (
            self.places is None
            and re.search(r"[^\W\d]{3}", text)
            and text.lower() not in ("none", "true", "false")
        ):
            return text
        return f"{_SYMBOLS.get(self.name, self.name)} = {text} {self.unit}".strip()

    def order(self) -> Array:
        return np.arange(len(self)) if self.places is None else np.argsort(self.places)

    def lay_out(self, axes: Axes) -> Array:
        """Set the x axis's scale and ticks. Returns where the points lie."""
        places = self.places
        if places is None:
            crowded = len(self) * (2 + max(map(len, self.texts))) > 1.4 * _LETTERS_ACROSS
            slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
            axes.set_xticks(range(len(self)), self.texts, parse_math=False, **slant)  # type: ignore[arg-type]
            axes.set_xlim(-0.5, len(self) - 0.5)
            return np.arange(len(self))
        if self._is_geometric(places):
            axes.set_xscale("log")
            if places.dtype.kind == "i" and len(places) <= 10:
                axes.set_xticks(places, self.texts)
                axes.minorticks_off()
        elif places.dtype.kind == "i":
            axes.locator_params(axis="x", integer=True)
        return places

    def _is_geometric(self, places: Array) -> bool:
        if len(places) < 3 or places.min() <= 0 or "dB" in self.unit:
            return False
        return bool(places.max() >= 16 * places.min() and np.median(places) < places.max() / 3)


def _path(texts: list[str], in_metres: bool) -> tuple[Array | None, str]:
    """Where vectors lie along the one entry that changes, or positions along their path."""
    try:
        points = np.array([json.loads(text) for text in texts], float)
    except (ValueError, TypeError):
        return None, ""
    if points.ndim < 2 or len(points) < 2:
        return None, ""
    flat = points.reshape(len(points), -1)
    moving = np.flatnonzero(np.ptp(flat, axis=0))
    is_position = in_metres and points.shape[-1] <= 3
    movers = set((moving // points.shape[-1]).tolist())
    if len(moving) == 1 and is_position:
        return flat[:, moving[0]], f" {'xyz'[moving[0] % points.shape[-1]]}"
    if len(moving) == 1:
        return flat[:, moving[0]], f", entry {moving[0]}"
    if not is_position:
        return None, ""
    steps = np.linalg.norm(np.diff(flat, axis=0), axis=1) / np.sqrt(len(movers))
    return np.r_[0, steps.cumsum()], " along the path"
