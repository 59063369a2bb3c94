"""How users say what a variable holds: `G[n,m]`, `conj(H{k})[m,s]`, `other.csv:table[s,(k m)]`.

description = value "[" slots "]"  |  "conj(" description ")"
value       = [file ":"] ( "conj(" value ")"  |  "complex(" value "," value ")"  |  path )
path        = name { "{" slots "}"  |  "." name }
slot        = letter  |  number  |  "(" letters ")"  |  "..."
"""

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bitjoule.errors import InputError
from bitjoule.fields import AXES, Field
from bitjoule.files.containers import SUFFIXES
from bitjoule.files.tables.labels import Vocabulary

SAMPLES = "s"
PARTS = "c"  # the axis of the real and the imaginary part
STATIONS = "b"  # where a variable has it, m counts the antennas of one station
OTHERS = "."  # written "...": all other axes of an extra

# Letter case means nothing in a description, so some axes are written with another letter.
_WRITTEN = str.maketrans({"R": "r", "o": "g", "g": "i", "G": "j"})
_BLOCK_NOUNS = {"g": "the rows of a block", "G": "its columns"}

Slot = str | int  # the letters of the axes that a stored axis holds, or the one place to take
Step = str | tuple[Slot, ...]  # to a struct's member, or into a cell

BEYOND_DESCRIPTIONS = (
    "For a layout that no description reaches, such as a variable for each user or an axis of "
    "paths to add up, build the problem in Python, from bitjoule.read_variables."
)

_MAX_LENGTH = 2000
_FLAGS = re.IGNORECASE | re.DOTALL
_CALL = re.compile(r"(conj|complex)\s*\((.*)\)", _FLAGS)
_BRACKETS = re.compile(r"(.*)\[([^\[\]]*)\]", _FLAGS)
_FILE = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, SUFFIXES))}))\s*:(.*)", _FLAGS)
_NAME = r"[^\[\]{}]+"
_PATH = re.compile(rf"{_NAME}(?:\{{[^{{}}]*\}}\s*(?:[./]{_NAME})?)*")
_STEP = re.compile(rf"\{{([^{{}}]*)\}}|({_NAME})")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")
_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^()]*\))")
_GROUP = re.compile(r"\(([a-z\s,]+)\)")


class _UnreadableError(Exception):
    """Text that the grammar does not allow."""


class Source(NamedTuple):
    file: str | None  # None for the file that is being loaded
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Description:
    value: str  # the text before the brackets
    sources: tuple[Source, ...]  # one, or the real and the imaginary part
    slots: tuple[Slot, ...]
    conjugate: bool = False

    @classmethod
    def parse(
        cls, text: str, name: str, field: Field, vocabulary: Vocabulary | None = None
    ) -> "Description":
        meaning = legend(field, vocabulary or {})
        try:
            description = _description(unquoted(text))
        except _UnreadableError:
            axes = spell(field.axes)
            raise InputError(
                f'Cannot read "{text}" as {name}. Give the variable with its axes in their stored '
                f'order, like "NAME[{axes}]" or "conj(NAME)[{axes}]", and the index of a cell or '
                f"an array of structs in braces: {meaning}. {BEYOND_DESCRIPTIONS}"
            ) from None
        description = description._renamed(_synonyms(field))
        allowed = {*field.axes, PARTS} if len(description.sources) == 1 else set(field.axes)
        if field.per_sample:
            allowed.add(SAMPLES)
        if "m" in field.axes:
            allowed.add(STATIONS)
        axes = description.axes
        if len(vector := field.axes.removeprefix("h")) == 1 and axes.count(vector) == 2:
            axes = axes.replace(vector, "", 1)  # the diagonal of a matrix
        for axis in set(axes) & set(field.widest) - allowed:
            raise InputError(
                f'"{text}" has an axis of {AXES[axis][0]}, but the problem has none. Declare '
                "the axes of its channels, or leave that letter out."
            )
        if len(set(axes)) < len(axes) or not set(axes) <= allowed:
            raise InputError(
                f'"{text}" has axes that {name} cannot have. Use each at most once: {meaning}. '
                + BEYOND_DESCRIPTIONS
            )
        return description

    @classmethod
    def of_any_axes(cls, text: str, name: str) -> "Description":
        """For an extra, whose letters other than s and c mean nothing."""
        try:
            description = _description(text)
        except _UnreadableError:
            description = None
        if description is None or description.slots.count(OTHERS) > 1:
            raise InputError(
                f'Cannot read "{text}" as the extra {name}. Give a number, the name of a variable, '
                'or a description like "NAME[s,...]".'
            )
        return description

    @property
    def axes(self) -> str:
        """Every letter, those of cells first."""
        indices = [step for step in self.sources[0].steps if isinstance(step, tuple)]
        return "".join(letters(slots) for slots in (*indices, self.slots))

    def _renamed(self, synonyms: dict[int, str]) -> "Description":
        def renamed(slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
            return tuple(
                each.translate(synonyms) if isinstance(each, str) else each for each in slots
            )

        sources = tuple(
            Source(file, tuple(step if isinstance(step, str) else renamed(step) for step in steps))
            for file, steps in self.sources
        )
        return dataclasses.replace(self, sources=sources, slots=renamed(self.slots))

    def __str__(self) -> str:
        return f"{self.value}[{spell(self.slots)}]"


def is_description(value: object, field: Field) -> bool:
    """Whether an option describes a variable, rather than giving a value like "30dBm"."""
    if not isinstance(value, str) or field.kind == "text":
        return False
    return not field.may_be_scalar or "[" in value or "{" in value


def is_none(value: object) -> bool:
    """Whether an option says to leave the file's variable out."""
    return isinstance(value, str) and value.strip().lower() == "none"


def unquoted(text: str) -> str:
    """cmd.exe passes single quotes on to the program."""
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == "'" else text


def letters(slots: Iterable[Slot]) -> str:
    return "".join(slot for slot in slots if isinstance(slot, str))


def spell(slots: Iterable[Slot]) -> str:
    return ",".join(
        f"({' '.join(slot)})" if isinstance(slot, str) and len(slot) > 1 else str(slot)
        for slot in slots
    ).translate(_WRITTEN)


def spell_path(steps: Iterable[Step]) -> str:
    parts = (f".{step}" if isinstance(step, str) else f"{{{spell(step)}}}" for step in steps)
    return "".join(parts).removeprefix(".")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_option(name: str, description: object) -> str:
    """As it is typed. Double quotes work in every shell."""
    return f'{flag(name)} "{description}"'


def noun(axis: str, vocabulary: Vocabulary) -> str:
    if axis == PARTS:
        return "the real and imaginary parts"
    if axis in vocabulary:
        return vocabulary[axis].noun
    return _BLOCK_NOUNS.get(axis, AXES[axis][0])


def legend(field: Field, vocabulary: Vocabulary) -> str:
    axes = field.axes + STATIONS * ("m" in field.axes) + SAMPLES * field.per_sample
    return (
        ", ".join(f"{spell(axis)} for {noun(axis, vocabulary)}" for axis in axes)
        or "it has no axes"
    )


def _synonyms(field: Field) -> dict[int, str]:
    """An axis that the field lacks stands for the field's one axis that counts the same things."""
    synonyms = {}
    for axis, (counted, _) in AXES.items():
        alike = [own for own in field.axes if AXES[own][0] == counted]
        if len(alike) == 1:
            synonyms[ord(axis)] = alike[0]
    return synonyms | {ord(spell(axis)): axis for axis in field.axes}


def _description(text: str) -> Description:
    if len(text) > _MAX_LENGTH:
        raise _UnreadableError
    call = _CALL.fullmatch(text)
    if call and call[1].lower() == "conj":
        inner = _description(call[2].strip())
        return dataclasses.replace(
            inner, value=f"conj({inner.value})", conjugate=not inner.conjugate
        )
    brackets = _BRACKETS.fullmatch(text)
    if brackets is None:
        raise _UnreadableError
    value = brackets[1].strip()
    sources, conjugate = _value(value, None)
    return Description(value, sources, _slots(brackets[2]), conjugate)


def _value(text: str, file: str | None) -> tuple[tuple[Source, ...], bool]:
    """The sources, and whether they are conjugated."""
    text = text.strip()
    call = _CALL.fullmatch(text)
    if call and call[1].lower() == "conj":
        sources, conjugate = _value(call[2], file)
        return sources, not conjugate
    if call:
        parts = [_value(part, file) for part in _COMMA_OUTSIDE_BRACES.split(call[2])]
        if len(parts) != 2 or any(len(sources) > 1 or conjugate for sources, conjugate in parts):
            raise _UnreadableError
        return (parts[0][0][0], parts[1][0][0]), False
    if file is None and (prefixed := _FILE.fullmatch(text)):
        return _value(prefixed[2], prefixed[1])
    return (Source(file, _steps(text)),), False


def _steps(path: str) -> tuple[Step, ...]:
    if not _PATH.fullmatch(path):
        raise _UnreadableError
    steps: list[Step] = []
    for step in _STEP.finditer(path):
        if step[2] is None:
            index = _slots(step[1])
            if not index or any(isinstance(slot, str) and len(slot) > 1 for slot in index):
                raise _UnreadableError
            steps.append(index)
        elif step[2].strip():
            steps.append(step[2].strip())
    return tuple(steps)


def _slots(text: str) -> tuple[Slot, ...]:
    if not text.strip():
        return ()
    words = _COMMA_OUTSIDE_PARENTHESES.split(text.strip().removesuffix(","))
    return tuple(_slot(word.strip().lower()) for word in words)


def _slot(word: str) -> Slot:
    if re.fullmatch("[0-9]{1,12}", word):
        return int(word)
    if word == "...":
        return OTHERS
    if re.fullmatch("[a-z]", word):
        return word
    group = _GROUP.fullmatch(word)
    if group and (axes := re.sub(r"[\s,]", "", group[1])):
        return axes
    raise _UnreadableError
