"""The base of both `Problem` classes: a frozen, validated batch of samples."""

import hashlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from bitjoule.core.extras import check_extras, select_extras, shared_extras
from bitjoule.core.keywords import NamedArrays
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, as_numbers, match_axes, whole_number
from bitjoule.files.extras import PREFIX
from bitjoule.files.write import save_arrays


class Batch:
    FIELDS: ClassVar[dict[str, Field]]
    FORMAT: ClassVar[str]

    if TYPE_CHECKING:
        extras: NamedArrays
    sizes: dict[str, int]
    first = 0  # where a slice starts in the batch that it was cut from; seeds follow it
    source: Path | None = None  # the file that it was loaded from
    inputs: tuple[
        Path, ...
    ] = ()  # that and any other file that was read, which saving never replaces
    from_file: tuple[str, ...] = ()  # the fields that came from there
    read_as: tuple[str, ...] = ()  # the units that the file's own words gave
    set_aside: tuple[str, ...] = ()  # the text, totals and sheets that entered no field
    given: frozenset[str]  # the keywords that the user set, as against defaults
    _spread: frozenset[str]  # the fields in which one number stands for all users

    def _validate(self, idle: Collection[str], known: Mapping[str, int]) -> None:
        """Convert the fields in place. Those that are not `idle` take their defaults."""
        state = self.__dict__
        arrays = {}
        for name, field in self.FIELDS.items():
            if state[name] is not None and field.needs and state[field.needs] is None:
                raise InputError(f"{name} has no effect without {field.needs}. Give that too.")
            if state[name] is None and name not in idle:
                state[name] = field.default
            if state[name] is not None and field.whole:
                state[name] = self.count(name)
            elif state[name] is not None and field.kind != "text":
                array = as_numbers(name, state[name], field)
                arrays[name] = array[:, 0] if not field.axes and array.shape[1:] == (1,) else array
        sizes, spread = match_axes(arrays, self.FIELDS, known), set()
        for name, array in arrays.items():
            field = self.FIELDS[name]
            state[name] = array
            if field.may_be_scalar:
                shape: tuple[int, ...] = (sizes["samples"],) if array.ndim > len(field.axes) else ()
                shape += tuple(sizes[AXES[axis][0]] for axis in field.axes)
                if array.shape != shape:
                    state[name] = np.broadcast_to(array, shape)
                if field.axes and array.shape[-1:] != shape[-1:]:
                    spread.add(name)
        extras = {} if state["extras"] is None else check_extras(self.extras, sizes.get("samples"))
        state.update(sizes=sizes, extras=extras, _spread=frozenset(spread))

    def count(self, name: str) -> int:
        """A whole-number field, also before the others are checked."""
        field, value = self.FIELDS[name], getattr(self, name)
        if isinstance(value, str) and field.high == 1:
            value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
        array = as_numbers(name, value, field)
        match_axes({name: array}, self.FIELDS)
        return whole_number(name, array.item(), int(field.low), int(field.high))

    @property
    def samples(self) -> int | None:
        """The length of the sample axis, or None without one."""
        return self.sizes.get("samples")

    def __len__(self) -> int:
        return self.sizes.get("samples", 1)

    def arrays(self) -> dict[str, Array]:
        return {
            name: value
            for name in self.FIELDS
            if isinstance(value := getattr(self, name), np.ndarray)
        }

    def varies(self, name: str) -> bool:
        """Whether a field has a sample axis."""
        return bool(getattr(self, name).ndim > len(self.FIELDS[name].axes))

    def stacked(self, name: str) -> Array:
        """A field with a sample axis, of length 1 if all samples share it."""
        array: Array = getattr(self, name)
        return array if array.ndim > len(self.FIELDS[name].axes) else array[None]

    def __getitem__(self, index: Any) -> Self:
        """Some samples, by slice, list or mask; or one, without its axis, by number."""
        first = 0
        if isinstance(index, slice | int | np.integer):
            chosen = range(len(self))[index]
            first = self.first + (chosen.start if isinstance(chosen, range) else chosen)
            count = len(chosen) if isinstance(chosen, range) else None
        else:
            count = len(np.arange(len(self))[index])
        if count == 0:
            raise InputError(f"That selects none of the {len(self)} samples. Select at least one.")
        sizes = {noun: size for noun, size in self.sizes.items() if noun != "samples"}
        sizes |= {"samples": count} if count else {}
        parts = {
            name: np.asarray(array[index])
            for name, array in self.arrays().items()
            if self.varies(name)
        }
        for part in parts.values():
            part.flags.writeable = False
        extras = self.extras
        if extras and self.samples:
            extras = select_extras(extras, index, keeps_axis=bool(count))
        elif extras and count:
            extras = shared_extras(extras)
        return self._with(**parts, sizes=sizes, first=first, extras=extras)

    def as_drawn(self, samples: int | None, first: int) -> Self:
        """What a scenario returns: numbered from `first`, and for None without a sample axis."""
        numbered = self._with(first=first)
        return numbered[0] if samples is None else numbered

    def _with(self, **attributes: Any) -> Self:
        """A copy with other attributes, unchecked."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **attributes)
        return copy

    @classmethod
    def relevant(cls, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords, less those that belong to another kind than the one that they choose."""
        return dict(keywords)

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some fields. None gives a field its default again."""
        kept: dict[str, Any] = {}
        for name in self.given:
            value, needs = getattr(self, name), self.FIELDS[name].needs
            if name in self._spread:
                value = value[:, :1] if self.varies(name) else value[0]
            if not (needs in changes and changes[needs] is None):
                kept[name] = value
        kept = {name: kept[name] for name in kept.keys() & self.relevant(kept | changes).keys()}
        new = type(self)(**kept | changes)
        new = new._with(first=self.first, source=self.source, inputs=self.inputs)
        if "extras" in changes or not self.extras:
            return new
        if self.samples:  # the extras may be all that still has a sample axis
            sizes = {"samples": self.samples} | new.sizes
            return new._with(sizes=sizes, extras=check_extras(self.extras, sizes["samples"]))
        return new._with(extras=shared_extras(self.extras) if new.samples else self.extras)

    def stored_text(self) -> dict[str, str]:
        """The text fields, as files and settings hold them."""
        return {
            name: value
            for name, field in self.FIELDS.items()
            if field.kind == "text" and isinstance(value := getattr(self, name), str)
        }

    def format_version(self) -> int:
        return 2 if self.extras else 1

    def settings(self) -> dict[str, Any]:
        """The sizes and small fields, as plain values. Larger fields are given by their range."""
        described: dict[str, Any] = dict(self.sizes)
        text = self.stored_text()
        for name, field in self.FIELDS.items():
            value = getattr(self, name)
            if name in text:
                described[name] = text[name]
            elif isinstance(value, int):
                described[name] = value
            elif value is not None and field.may_be_scalar:
                if value.size and value.min() == value.max():
                    described[name] = float(value.flat[0])
                elif self.varies(name):
                    described[name] = {"min": float(value.min()), "max": float(value.max())}
                else:
                    described[name] = value.tolist()
        return described

    def digest(self, names: Collection[str] | None = None) -> str:
        """A fingerprint of the extras, and of these fields or all."""
        values = {name: getattr(self, name) for name in self.FIELDS} | self.stored_text()
        chosen = {name: values[name] for name in values if names is None or name in names}
        digest = hashlib.sha256()
        for name, value in sorted((chosen | self._stored_extras()).items()):
            if isinstance(value, np.ndarray):
                digest.update(f"{name}{value.shape}{value.dtype}".encode())
                digest.update(np.ascontiguousarray(value).data)
            else:
                digest.update(f"{name}={value!r}".encode())
        return digest.hexdigest()

    def _stored_extras(self) -> dict[str, Array]:
        return {PREFIX + name: array for name, array in self.extras.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to .npz, .mat or .h5, so that `load` needs no options."""
        self._save(path, {}, {})

    def _save(
        self, path: str | os.PathLike[str], labels: dict[str, Array], record: dict[str, Any]
    ) -> None:
        given = {name: value for name in self.FIELDS if (value := getattr(self, name)) is not None}
        batched = [name for name in self.arrays() if self.varies(name)]
        batched += list(labels) if self.samples else []
        extras = self._stored_extras()
        batched += [name for name, array in extras.items() if self.samples and array.ndim]
        if extras:  # MATLAB keeps no rank
            record = record | {"extras": {name: each.shape for name, each in self.extras.items()}}
        save_arrays(
            path,
            given | self.stored_text() | extras | labels,
            batched,
            self.FORMAT,
            record,
            protect=self.inputs,
            format_version=self.format_version(),
        )

    def __repr__(self) -> str:
        described = ", ".join(f"{name}={value!r}" for name, value in self.settings().items())
        return f"{type(self).__name__}({described})"
