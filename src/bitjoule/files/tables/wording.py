"""What titles, labels and names say about the numbers: their unit, and what they measure."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bitjoule import units
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field

REAL, IMAGINARY = {"re", "real"}, {"im", "imag", "imaginary"}

_NUMBER = r"[-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?"
_WATTS = r"db[mw](?:/hz)?|[kmuµnpf]w|(?:milli|micro|nano|pico)watts?"
_UNITS = rf"{_WATTS}|dbi?|decibels?|[kmg]hz|[kmg](?:bit/s|bps)|deg(?:rees?)?|°|%|percent|ppm"
_UNIT = rf"(?i)(?<![^\W\d_])(?:{_UNITS}|watts?|(?<=[(\[])w(?=[)\]])|(?<=in )w(?!/))(?![^\W\d_])"
_NO_UNIT = r"(?i)\W*(w|w/w|lin(ear)?|rad(ians?)?|hz|v|watts?|(bit/s|bps)/hz)?\W*"
_OF_OTHER_THINGS = (  # like "at 3.5 GHz", "power (dBm): 20" and "linear, not dB"
    rf"(?i)(?<![\w.]){_NUMBER} ?(?:{_UNITS}|watts?)(?!\w)"
    rf"|(?:(?:{_WATTS}|\(w|[kmg]hz)[)\]]?[ :=]+|db[)\]]? ?[:=] ?){_NUMBER}"
    rf"|\b(?:not|not in|from) (?:{_UNITS})\b"
)
_SCALED = (  # like "x 1e-9", "in units of 10^-6" and "log10"
    r"(?i)(?:(?<![\d\s]) *(?:\bx|[×*(\[])|\b(?:units of|times|by|in(?! 10-)|factor:?)) *"
    r"(?:1e[-+]?\d|10 ?(?:\^|\*\*|[-⁻]\S|[³⁶⁹])|1000+\b(?! *[a-z]))"
    r"|\b(?:multipl\w+|scaled|divided?) by \d|\be-\d|(?<!10 )(?<!10\*)\blog ?(?:10\b|gains?)"
)
_NO_AMPLITUDES = r"(?i)\b(phase|angle|(path ?)?loss(es)?|attenuation|power gains?)(\b|_)"
_OTHER_NAMES = {"noise": r"|n_?0|(?:sigma|σ)\^?[2²]", "p_max": r"|max\w* (?:\w+ )?power"}


class Wording(NamedTuple):
    """The text that goes with a variable."""

    labels: list[str]  # its name, and those of its rows and columns
    notes: list[str]
    is_table: bool = False


def words(text: str) -> list[str]:
    """In lower case, and split also where the case changes, as in pathLoss."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).lower())


def stem(label: str) -> str:
    """What "Row 1" and "Row 2" share, or "Row A" and "Row B", or "h1 real" and "h2 imag"."""
    text = " ".join(word for word in words(label) if word not in REAL | IMAGINARY)
    return re.sub(r"\d+|(?<= )\w\b|^\w?$", "0", text) if label else ""


def without_numbers(label: str) -> str:
    """The label as it speaks of every column of its kind."""
    parts = rf"(?i:(?<![a-z])({'|'.join(REAL | IMAGINARY)})(?![a-z]))"
    conditions = rf"(?i:{_NUMBER} ?[kmg]hz|(\bat|[=(]) ?{_NUMBER} ?({_UNITS}))"
    bare = re.sub(rf"{conditions}|{parts}|[\d_<>{{}}]| [A-Z]$", " ", label)
    return " ".join(bare.split()).strip(" =,.:-")


def is_unit(cell: str) -> bool:
    return bool(re.fullmatch(_NO_UNIT, re.sub(_UNIT, "", cell)))


def about_the_numbers(text: str) -> str:
    return re.sub(_OF_OTHER_THINGS, " ", text)


def stated_units(texts: Iterable[str]) -> dict[str, str]:
    """Each unit that the texts give the numbers, with the first text that does."""
    found: dict[str, str] = {}
    for text in texts:
        if re.search(_SCALED, text):
            raise InputError(
                f"{text!r} says that the numbers are scaled. Undo that, and delete those words."
            )
        for written in re.findall(_UNIT, about_the_numbers(text)):
            unit = re.sub("(?i)^decibels?$|^dbi?$", "dB", re.sub("(?i)^w(atts?)?$", "W", written))
            found.setdefault(unit, text)
    return found


def in_own_unit(name: str, field: Field, array: Array, wording: Wording) -> tuple[Array, str]:
    """The numbers in the field's unit, and the text that gave another. Labels outrank notes."""
    labels, notes, is_table = wording
    texts = labels + notes
    if array.dtype.kind == "c":  # then only a table's own labels can be about the numbers
        labels = texts = labels[1:]
    stated = stated_units(labels) or stated_units(texts)
    if is_table and field.kind == "complex":
        stated |= {found[1]: text for text in texts if (found := re.search(_NO_AMPLITUDES, text))}
    if is_table and field.unit and not stated:  # a unit that we do not know is no less a unit
        in_brackets = (re.search(r"[(\[]([^\d ]+)[)\]]$", label) for label in labels)
        stated = {each[1]: each.string for each in in_brackets if each and not is_unit(each[1])}
    if not stated:
        return array, ""
    unit, text = next(iter(stated.items()))
    if len({each.lower() for each in stated}) == 1 and field.unit in ("W", "Hz", "rad", "ratio"):
        convert = np.vectorize(lambda number: units.parse(f"{number}{unit}", field.unit, name))
        return convert(array), f"{text!r}, in {unit}"
    wanted = "linear amplitudes" if field.kind == "complex" else "plain numbers"
    raise InputError(
        f"{' and '.join(map(repr, dict.fromkeys(stated.values())))} speaks of "
        f"{' and '.join(stated)}, but {name} takes {field.unit or wanted}. Convert the numbers in "
        "the file, or in Python from bitjoule.read_variables. If those words are about something "
        "else, delete them."
    )


def stating(name: str, field: Field, texts: Iterable[str]) -> str | None:
    """The first text that gives this setting a value other than its default, or labels some."""
    named = name.removesuffix("s").replace("_", "[ _]?") + _OTHER_NAMES.get(name, "")
    opening = rf"(?i)\b(?:{named})s?(?:[ _](?:power|floor|level|variance))?"
    unit = rf"(?:[ _](?:in )?(?:{_UNITS}|w)| ?[(\[].*?[)\]])?"
    pattern = re.compile(rf"{opening}{unit}(?:$|(?: is| of)?[ :=,]+(?={_NUMBER}))")
    default = re.compile(rf"{field.default}(\.0*)?( ?W\b|[,;)]|$| (?!(?i:{_UNITS})\b)[^\d])")
    for text in texts:
        match = pattern.search(text)
        rest = text[match.end() :] if match else ""
        if match and (not match.start() or rest) and not default.match(rest):
            return text
    return None
