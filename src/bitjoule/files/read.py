"""Fields from a user's file: by their own names, or as the user describes them."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bitjoule.errors import unknown
from bitjoule.fields import AXES, Field, as_numbers
from bitjoule.files import finding, requests
from bitjoule.files.choice import Stored, choose
from bitjoule.files.containers import Container
from bitjoule.files.description import SAMPLES, Description, is_description
from bitjoule.files.layout import Sizes
from bitjoule.files.stored import read_record
from bitjoule.files.tables.labels import Vocabulary


class Contents(NamedTuple):
    values: dict[str, Any]
    from_file: tuple[str, ...]  # the fields that a file filled


def read_fields(
    path: str | os.PathLike[str],
    fields: Mapping[str, Field],
    given: Mapping[str, Any],
    *,
    needed: Sequence[str],
    sample_axis: str | None = None,
    known: Mapping[str, int] | None = None,
) -> dict[str, Any]:
    """The values of `read_contents` alone."""
    return read_contents(
        path, fields, given, needed=needed, sample_axis=sample_axis, known=known
    ).values


def read_contents(
    path: str | os.PathLike[str],
    fields: Mapping[str, Field],
    given: Mapping[str, Any],
    *,
    needed: Sequence[str],
    sample_axis: str | None = None,
    known: Mapping[str, int] | None = None,
    vocabulary: Vocabulary | None = None,
) -> Contents:
    """Values for the fields. `given` holds descriptions, or values that override the file's.

    At least one of `needed` must turn up. `known` holds sizes that the arrays must have.
    `vocabulary` tells apart axes that count the same things, in messages and in tables' labels.
    """
    for name in given.keys() - fields.keys():
        raise unknown("option", name, [*fields, "sample_axis"])
    if sample_axis not in (None, "first", "last"):
        raise unknown("sample axis", sample_axis, ("first", "last"))
    vocabulary = vocabulary or {}
    given = {name: value for name, value in given.items() if value is not None}
    descriptions = {
        name: Description.parse(value, name, fields[name], vocabulary)
        for name, value in given.items()
        if is_description(value, fields[name])
    }
    own = {name: value for name, value in given.items() if name not in descriptions}
    with contextlib.ExitStack() as stack:
        files = finding.Files(Path(path).expanduser(), stack)
        stored = _stored_layout(files.main)
        wanted = [
            requests.as_described(name, fields[name], *files.described(name, each), vocabulary)
            for name, each in descriptions.items()
        ]
        named = finding.named(files.main, fields, given, {each.name: each.parts for each in wanted})
        if needed and not any(name in given or name in named for name in needed):
            named |= finding.lone_array(files.main, fields, needed)
        read = {
            name: each.read().item() for name, each in named.items() if each.first.kind == "text"
        }
        wanted += [
            requests.by_name(name, fields[name], selection, vocabulary)
            for name, selection in named.items()
            if name not in read
        ]
        readings = choose(
            wanted, dict(known or {}), sample_axis, stored, lambda: _sizes(own, fields)
        )
        read |= {each.name: each.read(readings[each.name]) for each in wanted}
    return Contents(own | read, tuple(name for name in fields if name in read))


def _stored_layout(container: Container) -> Stored | None:
    record = read_record(container, ["batched"])
    if "batched" not in record:
        return None
    side = "last" if container.path.suffix.lower() == ".mat" else "first"
    return Stored(side, str(record["batched"]).split())


def _sizes(values: Mapping[str, Any], fields: Mapping[str, Field]) -> Sizes:
    """The sizes that the user's own values have. A length of 1 may stand for any."""
    sizes: Sizes = {}
    for name, value in values.items():
        field = fields[name]
        if field.kind != "text":
            shape = as_numbers(name, value, field).shape
            pairs = zip(reversed(SAMPLES + field.axes), reversed(shape), strict=False)
            sizes |= {AXES[axis][0]: length for axis, length in pairs if length != 1}
    return sizes
