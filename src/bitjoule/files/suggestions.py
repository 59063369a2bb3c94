"""The descriptions that a variable's shape allows."""

import itertools
import re
from collections.abc import Iterator, Sequence

from bitjoule.fields import AXES, Field
from bitjoule.files import layout
from bitjoule.files.catalogue import EVERY, Entry
from bitjoule.files.declared import optional_axes
from bitjoule.files.description import PARTS, SAMPLES, Slot, Step, letters, spell, spell_path
from bitjoule.files.formats.sheets import Sheet
from bitjoule.files.labelled import stacked_slots
from bitjoule.files.tables.labels import Vocabulary, allows, is_square


def suggest(entry: Entry, field: Field, vocabulary: Vocabulary) -> list[str]:
    """Descriptions of the entry as this field, also with the axes that it may declare.

    Samples are taken to lie first, last or along a cell, as they nearly always do. Descriptions
    that keep the field's own order and take no slice come first.
    """
    if entry.flaw or re.search(r"[\[\]{}]", "".join(entry.members)):
        return []
    optional = optional_axes(field)
    found = [
        slots
        for count in range(len(optional) + 1)
        for added in itertools.combinations(optional, count)
        for slots in _slots(entry, field.widened("".join(added)))
        if set(added) <= set(slots)
    ]
    if isinstance(sheet := entry.variables[0], Sheet) and 1 not in sheet.shape:
        found = [each for each in found if allows(sheet.table, each, vocabulary)]

    def rank(slots: tuple[Slot, ...]) -> tuple[bool, bool]:
        own = [axis for axis in letters(slots) if axis in field.widest]
        return 0 in slots, own != sorted(own, key=field.widest.index)

    return [_spell(entry, slots) for slots in sorted(found, key=rank)]


def _slots(entry: Entry, field: Field) -> list[tuple[Slot, ...]]:
    variable = entry.variables[0]
    if variable.kind == "text" or 0 in variable.shape:
        return []
    shape = entry.cell_shape + variable.shape
    lengths = [length for length in shape if length != 1]
    if not lengths:
        return []
    cells = sum(length != 1 for length in entry.cell_shape)
    has_parts = field.kind == "complex" and variable.kind == "real" and lengths[-1:] == [2]
    found = [
        slots
        for slots in _orders(field, len(lengths), cells, len(shape) - len(lengths), has_parts)
        if _fits(slots, lengths, field)
    ]
    if is_square(field.axes) and len(lengths) == 2 and not cells:
        found += [slots for _, slots in stacked_slots(field.axes, tuple(lengths))]
    return found


def _orders(
    field: Field, count: int, cells: int, ones: int, has_parts: bool
) -> Iterator[tuple[Slot, ...]]:
    """Slots for `count` long axes. Each stored axis of length 1 lets one of the field's be out."""
    endings: list[tuple[Slot, ...]] = [(), (PARTS,)] if has_parts and count > cells else [()]
    if count > len(field.axes) + 1 > 2:
        endings.append((0,) * (count - len(field.axes) - 1))
    sample_counts = (0, 1) if field.per_sample else (0,)
    for ending, samples in itertools.product(endings, sample_counts):
        named = count - len(ending) - samples
        if not max(0, len(field.axes) - ones) <= named <= len(field.axes):
            continue
        if count - len(ending) < cells:
            continue
        places = sorted({*range(min(cells, named) + 1), named}) if samples else [0]
        for axes, place in itertools.product(itertools.permutations(field.axes, named), places):
            yield (*axes[:place], *[SAMPLES] * samples, *axes[place:], *ending)


def _fits(slots: Sequence[Slot], lengths: list[int], field: Field) -> bool:
    placement = layout.Placement(tuple(slots), tuple(lengths))
    return any(
        all(axis == PARTS or length <= AXES[axis][1] for axis, length in reading.lengths.items())
        for reading, _ in layout.readings(placement, field, {})
    )


def _spell(entry: Entry, slots: Sequence[Slot]) -> str:
    """The slots go to the cells' long axes in turn, and the rest into the brackets."""
    remaining = iter(slots)
    lengths = iter(entry.cell_shape)
    steps: list[Step] = []
    for step in entry.steps:
        if isinstance(step, tuple) and EVERY in step:
            steps.append(tuple(0 if next(lengths) == 1 else next(remaining) for _ in step))
        else:
            steps.append(step)
    return f"{spell_path(steps)}[{spell(remaining)}]"
