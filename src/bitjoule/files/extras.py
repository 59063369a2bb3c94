"""Arrays of any shape from a file, for a user's own functions."""

import json
import math
import string
from collections.abc import Collection, Mapping
from typing import NamedTuple

from bitjoule.errors import InputError
from bitjoule.fields import Array, Field
from bitjoule.files import layout, requests
from bitjoule.files.containers import Container, explaining_failures
from bitjoule.files.description import OTHERS, PARTS, SAMPLES, Description, Slot, letters
from bitjoule.files.finding import Files
from bitjoule.files.selection import Selection
from bitjoule.files.stored import read_record, restore

PREFIX = "extras_"  # of their names among a problem's arrays, and in files


class Extra(NamedTuple):
    array: Array
    batched: bool  # whether it leads with the samples


def saved_extras(container: Container, but: Collection[str]) -> dict[str, Extra]:
    """Those that bitjoule saved with a problem, `but` for some."""
    record = read_record(container, ["batched", "extras"])
    found = {}
    with explaining_failures(container.path):
        for name, shape in json.loads(record.get("extras", "{}")).items():
            if name not in but and PREFIX + name in container.members:
                batched = PREFIX + name in record["batched"].split()
                array = restore(container, PREFIX + name, len(shape) - batched, batched)
                found[name] = Extra(array, batched)
    return found


def read_extra(
    files: Files, name: str, text: str, sizes: Mapping[str, int], sample_axis: str | None
) -> Extra:
    """From a variable's name or description. Axes keep their order, with the samples first."""
    is_bare = "[" not in text
    description = Description.of_any_axes(f"{text}[...]" if is_bare else text, name)
    description, parts = files.described(PREFIX + name, description)
    requests.check_parts(description, parts)
    selection = parts[0]
    shape = _shape_shown(selection)
    slots = description.slots
    if is_bare and not selection.cell_axes:
        slots = _slots_by_shape(name, text, shape, sizes, sample_axis)
    if OTHERS in slots:
        place = slots.index(OTHERS)
        others = string.ascii_uppercase[: max(len(shape) - len(slots) + 1, 0)]
        slots = (*slots[:place], *others, *slots[place + 1 :])
    placements = layout.described_placements(slots, selection.first.shape, selection.first.matlab)
    whole = (each.after(selection.cell_axes, selection.cell_shape) for each in placements)
    reading = next(filter(None, (_reading(each, sizes.get("samples", 1)) for each in whole)), None)
    if reading is None:
        raise InputError(
            f'"{text}" does not fit {selection.name} {selection.shape_text()} and the problem\'s '
            f"{sizes.get('samples', 1):,} samples. Give each axis a letter of its own, with s for "
            f'the samples and ... for all others, like --extras {name}="NAME[s,...]".'
        )
    axes = "".join(axis for axis in reading.lengths if axis not in (SAMPLES, PARTS))
    request = requests.Request(name, Field(axes, "complex"), parts, "", None, description.conjugate)
    return Extra(request.arranged(reading), SAMPLES in reading.lengths)


def _shape_shown(selection: Selection) -> layout.Shape:
    """Without the axes that only MATLAB adds."""
    shape = selection.first.shape
    if selection.first.matlab and len(shape) == 2 and 1 in shape:
        return tuple(length for length in shape if length != 1)
    return shape


def _slots_by_shape(
    name: str, text: str, shape: layout.Shape, sizes: Mapping[str, int], sample_axis: str | None
) -> tuple[Slot, ...]:
    """The samples lie at the one end that is as long. All share an array of the other sizes."""
    samples = sizes.get("samples")
    if samples is None or not shape:
        return (OTHERS,)
    others = {size for noun, size in sizes.items() if noun != "samples"}
    found: list[tuple[Slot, ...]] = []
    if sample_axis != "last" and shape[0] in (1, samples):
        found.append((SAMPLES, OTHERS))
    if sample_axis != "first" and shape[-1] == samples and (len(shape) > 1 or not found):
        found.append((OTHERS, SAMPLES))
    if set(shape) <= others and not (sample_axis and found):
        found.append((OTHERS,))
    if len(found) != 1 and math.prod(shape) > 1:
        raise InputError(
            f"{text} has shape {shape}, which leaves open where its {samples} samples are. Say "
            f'--extras {name}="{text}[s,...]" or "{text}[...,s]", or "{text}[...]" if all share it.'
        )
    return found[0] if found else (OTHERS,)


def _reading(placement: layout.Placement, samples: int) -> layout.Reading | None:
    pairs = list(zip(placement.slots, placement.shape, strict=True))
    lengths = {slot: length for slot, length in pairs if isinstance(slot, str)}
    fits = (
        len(lengths) == len(letters(placement.slots))
        and all(slot < length for slot, length in pairs if isinstance(slot, int))
        and lengths.get(SAMPLES, 1) in (1, samples)
        and lengths.get(PARTS, 2) == 2
    )
    return layout.Reading(placement, lengths) if fits else None
