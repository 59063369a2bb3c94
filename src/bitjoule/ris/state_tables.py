"""An element's measured states, from a table with a row for each."""

import dataclasses
import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bitjoule.core import physics
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.containers import reading
from bitjoule.files.tables.cells import read_sheets
from bitjoule.files.tables.numbers import Row, is_number, not_a_number
from bitjoule.files.tables.search import find_table
from bitjoule.files.tables.table import Index, Table
from bitjoule.files.tables.wording import stated_units, stem, words

# Headings, by their words. Those of a prefix like "Reflection" or "S11" say nothing.
_PREFIX = "(reflection |return |insertion |gamma |s )?"
_AMPLITUDE = (
    _PREFIX
    + "(?:amplitude|magnitude|mag|(?P<loss>loss)|s(?= db)) ?(?:in )?(?P<unit>db|lin|linear)?"
)
_PHASE = _PREFIX + "phase ?(?:shift )?(?:in )?(?P<unit>deg|rad)(?:rees?|ians?)?"
_NAMES_A_STATE = r"\b(state|code|index|id|name|label)"
_MAY_REPEAT = r"\b(bit|pin|diode|switch|note|comment|remark|std|err|tol|b$|d$)"
_CONDITION = r"\b(f$|freq|[kmg]?hz|wavelength|incid|angle|theta|aoa|azim|elev|pol|temp|element)"
_MOST_RADIANS = 4 * np.pi  # leaves room for a phase that was unwrapped
_ROUNDING = 0.002  # of a mean, relative to it
_AGREEMENT = 0.02  # of two columns that give the same thing, each rounded


def load_states(path: str | os.PathLike[str]) -> Array:
    """An element's measured states, as complex coefficients, from a table with a row for each.

    The table is a CSV file or a sheet of an .xlsx file, for one frequency. Its header names the
    columns `amplitude`, `amplitude_db` or `loss_db`, and `phase_deg` or `phase_rad`.
    """
    return read_states(Path(path).expanduser())[0]


def read_states(path: Path) -> tuple[Array, list[str]]:
    """The states, and what was set aside."""
    if re.fullmatch(r"(?i)\.(s\d+p|ts)", path.suffix):
        raise InputError(
            f"{path} is a Touchstone file, whose rows are the frequencies of one state. Take the "
            "row for your frequency from each state's file, and put those rows in one CSV table."
        )
    with reading(path):
        tables = {
            name: table for name, rows in read_sheets(path).items() if (table := _table(rows))
        }
    if len(tables) > 1:
        raise InputError(f"{path} has states in the sheets {' and '.join(tables)}. Keep one.")
    if not tables:
        raise _no_states(path)
    return _states(path, tables.popitem()[1])


def _table(rows: list[Row]) -> Table | None:
    """None for a sheet that has no column of phases, which then need not be a table at all."""
    body = list(itertools.dropwhile(lambda row: not _is_header(row), rows))
    table = find_table(rows) if body else None
    for row in body[1:]:
        is_like_a_state = is_number(row.text.rpartition(" ")[2]) and any(map(is_number, row.cells))
        if table and is_like_a_state and row.text in table.notes:
            raise not_a_number(row.place, "")
    return table


def _is_header(row: Row) -> bool:
    return any("phase" in cell.lower() for cell in row.cells) and sum(map(bool, row.cells)) > 1


def _no_states(path: Path) -> InputError:
    return InputError(
        f"{path} is no table of states. That has a row for each state, all at one frequency, and "
        "columns headed amplitude, amplitude_db or loss_db, and phase_deg or phase_rad."
    )


def _plain(heading: str) -> str:
    found = words(heading.replace("\N{DEGREE SIGN}", " deg ").replace("%", " percent "))
    return " ".join(word for word in found if not word.isdecimal())


def _states(path: Path, table: Table) -> tuple[Array, list[str]]:
    header = " ".join(table.column_labels)  # which `find_table` could not tell from a title
    table = dataclasses.replace(table, notes=[each for each in table.notes if each != header])
    numbers = zip(table.column_labels, table.numbers.T, strict=False)
    columns = [*table.indices, *(Index(heading, list(map(str, each))) for heading, each in numbers)]
    amplitudes = {}
    phases = {}
    further = []
    for place, column in enumerate(columns):
        if match := re.fullmatch(_AMPLITUDE, _plain(column.heading)):
            amplitudes[place] = _amplitudes(path, _real(path, column), match, table)
        elif match := re.fullmatch(_PHASE, _plain(column.heading)):
            phases[place] = _turns(path, _real(path, column), match)
        else:
            further.append(column)
    if not amplitudes or not phases:
        raise _no_states(path)
    _check_one_condition(path, table, further)
    states = _agreed(path, amplitudes, columns) * _agreed(path, phases, columns)
    _check_last_row(path, [columns[min(each)] for each in (amplitudes, phases)])
    physics.check_states(states, "For losses in dB, head the column loss_db; for dB, amplitude_db.")
    unused = [each.heading for each in further if each.heading]
    return states + 0, [*table.notes, *table.totals, *unused]  # + 0 takes the sign off a zero


def _real(path: Path, column: Index) -> Array:
    try:
        return np.asarray_chkfinite(column.cells, float)
    except ValueError:
        if "-inf" in column.cells and "db" in column.heading.lower():  # a state that absorbs all
            return np.array(column.cells, float)
        raise InputError(f"In {path}, {column.heading!r} needs finite real numbers.") from None


def _amplitudes(path: Path, numbers: Array, heading: re.Match[str], table: Table) -> Array:
    if heading["unit"] == "db":
        is_loss = heading["loss"] and (numbers > 0).any()  # else it has the sign of a gain
        return np.asarray(10 ** (np.minimum(-numbers if is_loss else numbers, 300) / 20))
    in_title = None if heading["unit"] else stated_units(table.notes).get("dB")
    if heading["loss"] or in_title or (numbers < 0).any():
        cause = f"{in_title!r} speaks of dB" if in_title else "amplitudes run from 0 to 1"
        raise InputError(
            f"In {path}, {cause}. Head the column amplitude_db or loss_db for decibels, and else "
            "amplitude_linear."
        )
    return numbers


def _turns(path: Path, phases: Array, heading: re.Match[str]) -> Array:
    """exp(j·phase)."""
    largest = np.abs(phases).max()
    in_radians = heading["unit"] == "rad"
    looks_like_radians = any(np.isclose(largest, np.pi * np.array([0.5, 1, 1.5, 1.75]), 0.01))
    if largest > _MOST_RADIANS if in_radians else looks_like_radians:
        raise InputError(
            f"In {path}, the phases reach {largest:g} {heading['unit']}, which looks like the "
            f"other unit. Then head the column phase_{'deg' if in_radians else 'rad'}."
        )
    return np.asarray(np.exp(1j * (phases if in_radians else np.radians(phases))))


def _agreed(path: Path, found: Mapping[int, Array], columns: list[Index]) -> Array:
    """A table may give the same thing in two units, but not two things."""
    first, *others = found.values()
    if not all(np.allclose(each, first, 0, _AGREEMENT) for each in others):
        headings = " and ".join(repr(columns[place].heading) for place in found)
        raise InputError(f"In {path}, the columns {headings} differ. Keep one of them.")
    return first


def _check_last_row(path: Path, columns: list[Index]) -> None:
    """A mean or a total under a label that we do not know, or under none."""
    numbers = np.array([each.cells for each in columns], float).T
    others = numbers[:-1]
    if len({*others[:, 0]}) < 2 or not np.isfinite(numbers).all():
        return
    for word, summary in (("mean", others.mean(0)), ("total", others.sum(0))):
        if np.allclose(numbers[-1], summary, _ROUNDING, 0):
            raise InputError(
                f"In {path}, the last row is the {word} of the others. Label it Mean or Total, "
                "or if it is a state, move it up."
            )


def _check_one_condition(path: Path, table: Table, further: list[Index]) -> None:
    """Rows for several frequencies, angles or elements would all pass for states."""
    is_named = any(
        re.search(_NAMES_A_STATE, _plain(heading)) and len(set(cells)) == len(cells)
        for heading, cells in further
    )
    causes = [
        f"the column {column.heading!r}"
        for column in further
        if re.search(_CONDITION, _plain(column.heading)) and len(set(column.cells)) > 1
    ]
    causes += [
        f"the repeats in the column {column.heading!r}"
        for column in further
        if not is_named and _repeats(column) and not re.search(_MAY_REPEAT, _plain(column.heading))
    ]
    causes += [f"{note!r} between the rows" for note in table.dividers]
    bands = [note for note in table.notes if re.search(r"(?i)\d ?[mgt]hz", note)]
    causes += [repr(b) for a, b in itertools.pairwise(bands) if a != b and stem(a) == stem(b)]
    if causes:
        raise InputError(
            f"By {causes[0]}, {path} has rows for several frequencies or other conditions, and not "
            "one for each state. Keep the rows for yours, or delete what only describes the states."
        )


def _repeats(column: Index) -> bool:
    is_one_state = len(set(column.cells)) == 1 < len(column.cells)
    return column.groups_rows or (is_one_state and _plain(column.heading) == "state")
