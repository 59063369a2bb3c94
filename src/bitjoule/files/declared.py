"""Axes that a problem has only if it declares them, by a keyword or by a description's letter.

The keyword is named for what the axis counts, like `carriers`, and its value is the axis's size.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from bitjoule.fields import AXES, Array, Field, as_numbers, match_axes, whole_number
from bitjoule.files.description import STATIONS, Description, flag, spell
from bitjoule.files.layout import Reading, Sizes


def optional_axes(field: Field) -> list[str]:
    return [axis for axis in field.widest if axis not in field.axes]


def counts(fields: Mapping[str, Field]) -> list[str]:
    """The keywords that state the size of an axis of other fields."""
    nouns = {AXES[axis][0] for field in fields.values() for axis in field.axes + field.widest}
    return [name for name, field in fields.items() if field.whole and name in nouns]


def widened(fields: Mapping[str, Field], keywords: Collection[str]) -> dict[str, Field]:
    """The fields, with the axes that these keywords declare."""
    letters = "".join(axis for axis, (noun, _) in AXES.items() if noun in keywords)
    return {name: field.widened(letters) for name, field in fields.items()}


def by_letters(descriptions: Iterable[Description], fields: Mapping[str, Field]) -> set[str]:
    """The keywords that the descriptions' letters stand in for."""
    optional = {axis for field in fields.values() for axis in optional_axes(field)}
    return {AXES[axis][0] for each in descriptions for axis in each.axes if axis in optional}


def stated_sizes(values: Mapping[str, Any], fields: Mapping[str, Field]) -> Sizes:
    sizes = {}
    for name in counts(fields):
        if name in values:
            array = as_numbers(name, values[name], fields[name])
            match_axes({name: array}, fields)
            sizes[name] = whole_number(name, array.item(), 1)
    return sizes


def sizes_of_arrays(
    nouns: Collection[str], arrays: Mapping[str, Array], fields: Mapping[str, Field]
) -> Sizes:
    return {
        AXES[axis][0]: length
        for name, array in arrays.items()
        if fields[name].widest
        for axis, length in zip(reversed(fields[name].axes), reversed(array.shape), strict=False)
        if AXES[axis][0] in nouns
    }


def stations(reading: Reading, fields: Mapping[str, Field], given: Collection[str]) -> Sizes:
    """The letter b states their number, which a problem takes only beside their budget."""
    noun = AXES[STATIONS][0]
    is_wanted = STATIONS in reading.lengths and noun in fields and fields[noun].needs in given
    return {noun: reading.lengths[STATIONS]} if is_wanted else {}


def advice(fields: Iterable[Field]) -> str:
    """A sentence on the axes that the fields could have, if they were declared."""
    axes = dict.fromkeys(axis for field in fields for axis in optional_axes(field))
    ways = [
        f"{AXES[axis][0]} ({flag(AXES[axis][0])}, or {spell(axis)} in a description)"
        for axis in axes
    ]
    return f" An axis of {' or '.join(ways)} must be declared." if ways else ""
