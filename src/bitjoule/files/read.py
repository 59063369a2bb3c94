"""Fields from a user's file: by their own names, or as the user describes them."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bitjoule.errors import InputError, unknown
from bitjoule.fields import AXES, Field, as_numbers
from bitjoule.files import declared, finding, labelled, leftovers, requests
from bitjoule.files.choice import Stored, choose
from bitjoule.files.containers import Container
from bitjoule.files.description import SAMPLES, Description, flag, is_description, is_none
from bitjoule.files.layout import Reading, Sizes
from bitjoule.files.stored import read_record
from bitjoule.files.tables.labels import Vocabulary, is_square
from bitjoule.files.tables.wording import Wording, in_own_unit

_Chosen = list[tuple[requests.Request, Reading]]


class Contents(NamedTuple):
    values: dict[str, Any]
    from_file: tuple[str, ...]  # the fields that a file filled
    wording: dict[str, Wording]  # of their variables
    read_as: dict[str, str]  # by field, the text whose unit was honoured
    set_aside: list[str]  # the text, totals and sheets that entered no field


def read_fields(
    path: str | os.PathLike[str], fields: Mapping[str, Field], given: Mapping[str, Any], **how: Any
) -> dict[str, Any]:
    """The values of `read_contents`, from a path."""
    with finding.open_files(path) as files:
        return read_contents(files, fields, given, **how).values


def read_contents(
    files: finding.Files,
    fields: Mapping[str, Field],
    given: Mapping[str, Any],
    *,
    needed: Sequence[str],
    sample_axis: str | None = None,
    known: Mapping[str, int] | None = None,
    vocabulary: Vocabulary | None = None,
) -> Contents:
    """Values for the fields. `given` holds descriptions, "none", or values in place of the file's.

    At least one of `needed` must turn up. `known` holds sizes that the arrays must have.
    `vocabulary` tells apart axes that count the same things, in messages and in tables' labels.
    """
    for name in given.keys() - fields.keys():
        raise unknown("option", name, [*fields, "sample_axis"])
    if sample_axis not in (None, "first", "last"):
        raise unknown("sample axis", sample_axis, ("first", "last"))
    reader = _Reader(files, fields, given, needed, sample_axis, vocabulary or {})
    with offering_to_leave_out(reader.named, fields):
        contents = reader.contents(dict(known or {}))
    settled = contents.values.keys() | reader.left_out
    leftovers.check_settings(
        files.main, {n: each for n, each in fields.items() if n not in settled}
    )
    return contents


class _Reader:
    """Finds the variables at once, and reads them when their axes are known."""

    def __init__(
        self,
        files: finding.Files,
        fields: Mapping[str, Field],
        given: Mapping[str, Any],
        needed: Sequence[str],
        sample_axis: str | None,
        vocabulary: Vocabulary,
    ) -> None:
        self.container = files.main
        self.fields = fields
        self.sample_axis = sample_axis
        self.vocabulary = vocabulary
        left_out = {name for name, value in given.items() if is_none(value)}
        given = {
            name: given[name] for name in given if given[name] is not None and name not in left_out
        }
        left_out |= {name for name, field in fields.items() if field.needs in left_out}
        self.left_out = left_out
        widest = declared.widened(fields, fields)
        descriptions = {
            name: Description.parse(value, name, widest[name], vocabulary)
            for name, value in given.items()
            if is_description(value, fields[name])
        }
        self.own = {name: value for name, value in given.items() if name not in descriptions}
        self.stored = _stored_layout(files.main)
        self.described = {name: files.described(name, each) for name, each in descriptions.items()}
        self.lettered = declared.by_letters(descriptions.values(), fields)
        used = {name: parts for name, (_, parts) in self.described.items()}
        self.named = finding.named(files.main, fields, given.keys() | left_out, used)
        if needed and not any(name in given or name in self.named for name in needed):
            self.named |= finding.lone_array(files.main, fields, needed)

    def contents(self, known: Sizes) -> Contents:
        texts = {name: each for name, each in self.named.items() if each.first.kind == "text"}
        read = {name: each.read().item() for name, each in texts.items()}
        unread = [name for name in (*self.described, *self.named) if name not in read]
        counts = declared.counts(self.fields)
        first = self._choose([name for name in unread if name in counts], self.fields, {})
        read |= {request.name: request.read(reading) for request, reading in first}
        sizes = declared.stated_sizes(self.own | read, self.fields)
        fields = declared.widened(self.fields, {*self.lettered, *sizes})
        chosen = self._choose([name for name in unread if name not in read], fields, known | sizes)
        self._check_meant(chosen, sizes)
        leftovers.check_orders(chosen)
        wording = {request.name: labelled.wording(request, reading) for request, reading in chosen}
        read_as = {}
        for request, reading in chosen:
            name, field = request.name, request.field
            read[name] = labelled.fitted(request, reading).read(reading)
            if not is_square(field.axes):  # gains have forms of their own
                read[name], read_as[name] = in_own_unit(name, field, read[name], wording[name])
        values = declared.sizes_of_arrays(self.lettered, read, fields) | self.own | read
        for _, reading in chosen:
            values = declared.stations(reading, fields, values) | values
        from_file = tuple(name for name in fields if name in read)
        set_aside = leftovers.set_aside(self.container, [request for request, _ in chosen])
        return Contents(values, from_file, wording, read_as, set_aside)

    def _request(self, name: str, field: Field) -> requests.Request:
        if name in self.named:
            by_name = requests.by_name(name, field, self.named[name], self.vocabulary)
            return labelled.undescribed(by_name)
        description, parts = self.described[name]
        unplaced = requests.Request(name, field, parts, description.value)
        labelled.check_columns(unplaced, description.slots)  # the likeliest cause of a misfit
        return requests.as_described(name, field, description, parts, self.vocabulary)

    def _choose(self, names: Iterable[str], fields: Mapping[str, Field], sizes: Sizes) -> _Chosen:
        wanted = [self._request(name, fields[name]) for name in names]
        readings = choose(
            wanted, sizes, self.sample_axis, self.stored, lambda: _sizes(self.own, fields)
        )
        return [(each, readings[each.name]) for each in wanted]

    def _check_meant(self, chosen: _Chosen, sizes: Sizes) -> None:
        """An axis that only the file declares must not swallow the samples of some arrays."""
        if self.stored or not any(reading.lengths.get(SAMPLES, 1) > 1 for _, reading in chosen):
            return
        axes = {AXES[axis][0] for request, _ in chosen for axis in request.field.widest}
        for name in sorted((axes & sizes.keys() & self.named.keys()) - self.lettered):
            others = {noun: size for noun, size in sizes.items() if noun != name}
            narrower = declared.widened(self.fields, {*self.lettered, *others})
            try:
                self._choose([request.name for request, _ in chosen], narrower, others)
            except InputError:
                continue
            raise InputError(
                f"The shapes fit both with an axis of {name} and without. "
                f"To have one, say {flag(name)} {sizes[name]}."
            )


@contextlib.contextmanager
def offering_to_leave_out(found: Iterable[str], fields: Mapping[str, Field]) -> Iterator[None]:
    """A variable may be named like a setting by chance. Add the way out to a complaint about it."""
    try:
        yield
    except InputError as error:
        blamed = [
            name
            for name in found
            if len(fields[name].axes) < 2 and re.search(rf"\b({name}|1 {name[:-1]})\b", str(error))
        ]
        if not blamed:
            raise
        options = " ".join(f"{flag(name)} none" for name in blamed)
        keywords = ", ".join(f'{name}="none"' for name in blamed)
        raise InputError(
            f"{error} To leave out the file's {' and '.join(blamed)}, say {options} "
            f"({keywords} in load)."
        ) from None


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
        if field.kind != "text" and not field.whole:
            shape = as_numbers(name, value, field).shape
            pairs = zip(reversed(SAMPLES + field.axes), reversed(shape), strict=False)
            sizes |= {AXES[axis][0]: length for axis, length in pairs if length != 1}
    return sizes
