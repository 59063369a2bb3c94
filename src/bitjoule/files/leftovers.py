"""What a file's tables hold beside the numbers that were read. None of it may matter."""

from collections.abc import Mapping, Sequence

from bitjoule.errors import InputError
from bitjoule.fields import AXES, Field
from bitjoule.files import catalogue
from bitjoule.files.containers import Container
from bitjoule.files.description import flag
from bitjoule.files.layout import Reading
from bitjoule.files.requests import Request
from bitjoule.files.tables.labels import order_of
from bitjoule.files.tables.wording import stating


def set_aside(container: Container, requests: Sequence[Request]) -> list[str]:
    used = {part.name for request in requests for part in request.parts}
    found = []
    for sheet in sorted(container.sheets.keys() - used):
        kinds = [name for name in container.members if name.startswith(f"{sheet}.")]
        unused = [name for name in kinds if name not in used]
        found += [f"sheet {sheet}"] if unused == kinds else unused
    for table in filter(None, (request.table for request in requests)):
        found += [*table.notes, *table.totals]
        found += [
            heading or "row numbers" * cells[0].isdecimal() for heading, cells in table.indices
        ]
    return found


def check_settings(container: Container, unset: Mapping[str, Field]) -> None:
    """A default must not stand in for a setting that a note, a label or an unused sheet states."""
    texts = [text for sheet, inside in container.sheets.items() for text in (sheet, *inside)]
    for name, field in unset.items():
        # Without a bandwidth, results are per hertz, and right.
        is_setting = field.may_be_scalar and not field.whole and field.unit != "Hz"
        if texts and is_setting and (text := stating(name, field, texts)):
            raise InputError(
                f"In {container.path}, {text!r} seems to give {name}, which is not read from "
                f"there. Give {flag(name)} yourself: a value, none, or a description of one of "
                f"{catalogue.listing(catalogue.entries(container))}."
            )


def check_orders(chosen: Sequence[tuple[Request, Reading]]) -> None:
    """Two tables that label the same users or links must list them in the same order."""
    if sum(request.table is not None for request, _ in chosen) < 2:
        return
    first: dict[str, tuple[str, list[tuple[str, ...]]]] = {}
    for request, reading in chosen:
        if not request.table:
            continue
        sides = (request.table.row_labels, request.table.column_labels)
        for slot, labels in zip(reading.placement.slots, sides, strict=True):
            if slot not in AXES or not labels:
                continue
            order = order_of(labels, request.vocabulary)
            noun = AXES[str(slot)][0]
            name, known = first.setdefault(noun, (request.value, order))
            if name != request.value and order != known and sorted(order) == sorted(known):
                raise InputError(
                    f"{name} and {request.value} list the {noun} in different orders. "
                    "Sort them alike."
                )
