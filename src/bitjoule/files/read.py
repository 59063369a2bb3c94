"""Fields from a user's file: by their own names, or as the user describes them."""

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bitjoule.errors import InputError, unknown
from bitjoule.fields import Field, match_axes
from bitjoule.files.containers import Container, open_container
from bitjoule.files.description import Description
from bitjoule.files.layout import choose_axes
from bitjoule.files.stored import read_record, restore
from bitjoule.files.variable import Variable


def read_fields(
    path: str | os.PathLike[str],
    fields: Mapping[str, Field],
    given: Mapping[str, Any],
    *,
    needed: Sequence[str],
    sample_axis: str | None = None,
    known: Mapping[str, int] | None = None,
) -> dict[str, Any]:
    """Values for the fields. `given` holds descriptions, or values that override the file's.

    At least one of `needed` must turn up. `known` holds sizes that the arrays must have.
    """
    for name in given.keys() - fields.keys():
        raise unknown("option", name, [*fields, "sample_axis"])
    if sample_axis not in (None, "first", "last"):
        raise unknown("sample axis", sample_axis, ("first", "last"))
    values = {name: value for name, value in given.items() if value is not None}
    described = {
        name: Description.parse(value, name, fields[name])
        for name, value in values.items()
        if isinstance(value, str)
        and fields[name].kind != "text"
        and ("[" in value or not fields[name].may_be_scalar)
    }
    wanted = {*fields, *(re.split("[./]", each.variable.lower())[0] for each in described.values())}
    with open_container(Path(path).expanduser(), wanted if described else None) as container:
        arrays = {
            name: each.read(_variable(container, each), fields[name], container.matlab)
            for name, each in described.items()
        }
        taken = {each.variable.lower() for each in described.values()}
        named = {
            name: each
            for name, each in _named(container, fields, values, not described).items()
            if name not in taken
        }
        if needed and not any(name in values or name in named for name in needed):
            named |= _lone_array(container, fields, needed)
        sizes = match_axes(arrays, fields, known)
        return values | arrays | _read_named(container, named, fields, sizes, sample_axis)


def _variable(container: Container, description: Description) -> Variable:
    variable = container.find(description.variable)
    if variable is None:
        raise InputError(
            f"{container.path} has no variable {description.variable!r}. "
            f"Name one of: {container.listing()}."
        )
    return variable


def _named(
    container: Container, fields: Mapping[str, Field], skip: Mapping[str, Any], anywhere: bool
) -> dict[str, Variable]:
    """The variables named like fields, also inside the struct or group that has the channels."""
    found = {name: container.find(name) for name in fields if name not in skip}
    if anywhere and not any(
        each and not fields[name].may_be_scalar for name, each in found.items()
    ):
        found = {name: container.find(name, anywhere=True) for name in found}
    return {
        name: each
        for name, each in found.items()
        if each and (each.is_text or fields[name].kind != "text")
    }


def _lone_array(
    container: Container, fields: Mapping[str, Field], needed: Sequence[str]
) -> dict[str, Variable]:
    """A .npy file has no names, so its array is the one field that is needed."""
    if container.path.suffix.lower() == ".npy" and len(needed) == 1:
        return {needed[0]: container.variables["array"]}
    for variable in container.variables.values():
        if len(container.variables) == 1:
            variable.usable()
    examples = " ".join(
        f"--{name.replace('_', '-')} '{form}[{','.join(fields[name].axes)},s]'"
        for name, form in zip(needed, ("NAME", "conj(NAME)", "NAME"), strict=False)
    )
    raise InputError(
        f"{container.path} has no variable named {' or '.join(needed)}. "
        f"It holds: {container.listing()}. "
        "Say which is which, with the axes in their stored order and s for samples, like "
        f"{examples} "
        "(the same strings work in load)."
    )


def _read_named(
    container: Container,
    named: Mapping[str, Variable],
    fields: Mapping[str, Field],
    sizes: Mapping[str, int],
    sample_axis: str | None,
) -> dict[str, Any]:
    values: dict[str, Any] = {
        name: str(each.read()) for name, each in named.items() if each.is_text
    }
    numeric = {name: each for name, each in named.items() if not each.is_text}
    if record := read_record(container):
        batched = record["batched"].split()
        return values | {
            name: restore(
                each.read(), len(fields[name].axes), each.name in batched, container.matlab
            )
            for name, each in numeric.items()
        }
    readings = choose_axes(numeric, fields, sizes, sample_axis, container.matlab)
    for name, (axes, shape, _) in readings.items():
        variable = numeric[name]
        reshaped = dataclasses.replace(variable, shape=shape, is_cell=False)
        values[name] = Description(variable.name, variable.name, axes, False).read(
            reshaped, fields[name], False
        )
    return values
