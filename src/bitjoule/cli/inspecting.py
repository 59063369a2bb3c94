"""inspect: what a file holds, and how to name it."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from bitjoule.cli.display import emit
from bitjoule.cli.jobs import JOBS, loading
from bitjoule.cli.options import Json

if TYPE_CHECKING:
    from bitjoule.files.catalogue import Entry

_MOST_VARIABLES = 60
_MOST_DESCRIPTIONS = 8


def inspect(
    file: Annotated[Path, Argument(help="A .mat, .npz, .npy, .h5, .csv or .xlsx file.")],
    as_json: Json = False,
) -> None:
    """List a file's variables, their shapes, and the descriptions that could fit them."""
    from bitjoule.files.catalogue import entries
    from bitjoule.files.containers import open_container

    with open_container(file.expanduser()) as container:
        found = entries(container)
    names = {entry.members[-1].lower() for entry in found}
    records = [_record(entry, names) for entry in (found if as_json else found[:_MOST_VARIABLES])]
    lines = [line for pair in zip(found, records, strict=False) for line in _lines(*pair)]
    if len(found) > len(records):
        lines.append(f"... and {len(found) - len(records):,} more, which --json lists.")
    lines += ["", _legend()] if found else [f"{file} holds no variables."]
    emit(as_json, {"variables": records}, "\n".join(lines))


def _record(entry: "Entry", names: set[str]) -> dict[str, Any]:
    """`names` are those of all the file's variables, of which some may declare axes."""
    from bitjoule.core.loading import channels
    from bitjoule.files.declared import widened
    from bitjoule.files.suggestions import suggest

    if entry.flaw:
        return {"name": entry.name, "kind": "unreadable", "reason": entry.flaw}
    first = entry.variables[0]
    is_complex = any(variable.kind == "complex" for variable in entry.variables)
    descriptions = {}
    named = []
    for kind in JOBS:
        job = loading(kind)
        fields = widened(job.Problem.FIELDS, names)
        fitting = {
            name: suggest(entry, fields[name], job.VOCABULARY) for name in channels(job.Problem)
        }
        descriptions[kind] = {name: each for name, each in fitting.items() if each}
        if entry.members[-1].lower() in fields:
            named.append(kind)
    return {
        "name": entry.name,
        "kind": "complex" if is_complex else first.kind,
        "cells": entry.cell_shape,
        "shape": first.shape,
        "named_like_a_field_of": named,
        "descriptions": descriptions,
    }


def _lines(entry: "Entry", record: dict[str, Any]) -> list[str]:
    from bitjoule.files.description import flag

    if entry.flaw:
        return [f"{entry.name}  {entry.flaw}, so it cannot be used"]
    title = f"{entry.name}  {record['kind']}"
    if record["kind"] != "text":
        title += f" {entry.summary()}"
    if record["named_like_a_field_of"]:
        title += f", named like a field of {' and '.join(record['named_like_a_field_of'])}"
    lines = [title]
    for kind, by_field in record["descriptions"].items():
        for name, descriptions in by_field.items():
            shown = [f'"{each}"' for each in descriptions[:_MOST_DESCRIPTIONS]]
            if len(descriptions) > len(shown):
                shown.append("...")
            lines.append(f"    {kind:6}{flag(name):11} {'  '.join(shown)}")
    return lines


def _legend() -> str:
    from bitjoule.core.loading import channels
    from bitjoule.files.description import noun, spell

    meanings = []
    for kind in JOBS:
        job = loading(kind)
        fields = [job.Problem.FIELDS[name] for name in channels(job.Problem)]
        axes = dict.fromkeys("".join(each.axes for each in fields))
        axes |= dict.fromkeys("".join(each.widest for each in fields) + "b" * ("m" in axes))
        words = ", ".join(f"{spell(axis)} for {noun(axis, job.VOCABULARY)}" for axis in axes)
        meanings.append(f"In {kind}: {words}.")
    return textwrap.fill(
        f"{' '.join(meanings)} In both: s for samples, c for real and imaginary parts. Shapes "
        "cannot show a conjugate: write conj(NAME) for one. A number or a vector can be a "
        'setting, like --noise "NAME[]" or --weights "NAME[k]".',
        96,
    )
