"""A table's numbers, with all the text that stood around them."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from bitjoule.fields import Array
from bitjoule.files.tables.numbers import is_number
from bitjoule.files.tables.wording import stem, without_numbers, words


class Index(NamedTuple):
    """A column that names or numbers the rows."""

    heading: str
    cells: list[str]

    @property
    def groups_rows(self) -> bool:
        return 1 < len(set(self.cells)) < len(self.cells)


@dataclasses.dataclass(frozen=True)
class Table:
    place: str  # of its first row
    numbers: Array
    column_labels: list[str]  # empty if there are none
    indices: list[Index]  # the one that labels the rows comes first
    notes: list[str]  # titles, comments, and text beside or below the numbers
    headings: list[str]  # the cells that stand alone above the columns, as merged ones do
    remarks: list[str]  # those notes that stand beside some of the rows
    dividers: list[str]  # those that stand between rows, and are no comments
    totals: list[str]  # the labels of the rows and columns that sum up others
    numbering: str  # a row or column among the numbers that counts up, as labels would

    @property
    def row_labels(self) -> list[str]:
        return self.indices[0].cells if self.indices else []

    def with_columns(self, places: Sequence[int]) -> "Table":
        labels = [self.column_labels[place] for place in places] if self.column_labels else []
        return dataclasses.replace(self, numbers=self.numbers[:, places], column_labels=labels)

    def labels(self) -> list[str]:
        """Each kind of label once."""
        indices = (label for each in self.indices for label in (each.heading, *each.cells))
        across = self.column_labels
        across = [" ".join(across)] if are_names(across) else across
        texts = [*across, *itertools.filterfalse(is_number, indices)]
        distinct = dict.fromkeys(re.sub(r"\d+$", "0", each) for each in texts)  # spares time
        return list(dict.fromkeys(filter(None, map(without_numbers, distinct))))

    def kinds(self) -> dict[str, list[int]]:
        """The columns by what they hold, unless all hold the same: h11 and h12 do, p1 does not."""
        labels = self.column_labels
        found: dict[str, list[int]] = {}
        for place, label in enumerate(labels if are_unlike(labels) else []):
            found.setdefault("_".join(words(without_numbers(label))) or "unnamed", []).append(place)
        return found


def are_unlike(labels: list[str]) -> bool:
    """Whether some labels form a series, like Tx 1 and Tx 2, to which others do not belong."""
    stems = {stem(label) for label in labels}
    opens_a_series = any(re.fullmatch(r"\D+[01]+", label) for label in labels)
    has_no_number = any("0" not in each for each in stems)
    return 1 < len(stems) < len(set(labels)) or (opens_a_series and has_no_number)


def are_names(labels: list[str]) -> bool:
    """Whether all differ, like Alice and Bob. So do the pieces of a title that a separator cut."""
    return len({stem(label) for label in labels}) == len(labels) > 1 and not are_unlike(labels)
