"""The base of both `Problem` classes: a frozen, validated batch of samples."""

import dataclasses
import hashlib
import os
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from bitjoule.errors import InputError, unknown
from bitjoule.fields import AXES, Array, Field, as_numbers, match_axes
from bitjoule.files.write import save_arrays


class Strict:
    """A dataclass that answers a misspelt keyword with the nearest right one."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __new__(cls, *_: Any, **keywords: Any) -> Self:
        for keyword in keywords.keys() - cls.__dataclass_fields__.keys():
            fields = dataclasses.fields(cls)
            known = [each.name for each in fields if each.metadata] or [
                each.name for each in fields
            ]
            raise unknown(f"{cls.__name__} option", keyword, known)
        return super().__new__(cls)


class Batch(Strict):
    FIELDS: ClassVar[dict[str, Field]]
    FORMAT: ClassVar[str]

    sizes: dict[str, int]
    first = 0  # where a slice starts in the batch that it was cut from; seeds follow it
    source: Path | None = None  # the file that it was loaded from, which saving never replaces
    from_file: tuple[str, ...] = ()  # the fields that came from there

    def _validate(self) -> None:
        """Convert the fields in place, and spread one number for all users over each of them."""
        given = {name: getattr(self, name) for name in self.FIELDS}
        arrays = {
            name: as_numbers(name, value, self.FIELDS[name])
            for name, value in given.items()
            if value is not None and self.FIELDS[name].kind != "text"
        }
        for name, array in arrays.items():
            if not self.FIELDS[name].axes and array.shape[1:] == (1,):
                arrays[name] = array[:, 0]
        sizes = match_axes(arrays, self.FIELDS)
        for name, array in arrays.items():
            field = self.FIELDS[name]
            if field.may_be_scalar and array.ndim > len(field.axes):
                shape: tuple[int, ...] = (sizes["samples"],)
            elif field.may_be_scalar:
                shape = ()
            else:
                continue
            shape += tuple(sizes[AXES[axis][0]] for axis in field.axes)
            arrays[name] = array if array.shape == shape else np.broadcast_to(array, shape)
        self.__dict__.update(arrays, sizes=sizes)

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
        return self._with(**parts, sizes=sizes, first=first)

    def _with(self, **attributes: Any) -> Self:
        """A copy with other attributes, unchecked."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **attributes)
        return copy

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some fields."""
        return dataclasses.replace(self, **changes)._with(first=self.first, source=self.source)

    def settings(self) -> dict[str, Any]:
        """The sizes and small fields, as plain values. Larger fields are given by their range."""
        described: dict[str, Any] = dict(self.sizes)
        for name, field in self.FIELDS.items():
            value = getattr(self, name)
            if isinstance(value, str | int):
                described[name] = value
            elif value is not None and field.may_be_scalar:
                if value.size and value.min() == value.max():
                    described[name] = float(value.flat[0])
                elif self.varies(name):
                    described[name] = {"min": float(value.min()), "max": float(value.max())}
                else:
                    described[name] = value.tolist()
        return described

    def digest(self) -> str:
        """A fingerprint of the contents."""
        digest = hashlib.sha256(repr(self.settings()).encode())
        for name, array in self.arrays().items():
            digest.update(f"{name}{array.shape}{array.dtype}".encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to .npz, .mat or .h5, so that `load` needs no options."""
        self._save(path, {}, {})

    def _save(
        self, path: str | os.PathLike[str], labels: dict[str, Array], record: dict[str, Any]
    ) -> None:
        given = {name: value for name in self.FIELDS if (value := getattr(self, name)) is not None}
        batched = [name for name in self.arrays() if self.varies(name)]
        batched += list(labels) if self.samples else []
        save_arrays(path, given | labels, batched, self.FORMAT, record, protect=self.source)

    def __repr__(self) -> str:
        described = ", ".join(f"{name}={value!r}" for name, value in self.settings().items())
        return f"{type(self).__name__}({described})"
