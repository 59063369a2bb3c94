"""The rows and columns of the arrays. They change no number: they are for printing and figures."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from bitjoule.core.keywords import Keyword, Keywords, keyword
from bitjoule.errors import InputError
from bitjoule.fields import Field, whole_number

GRID_FORMAT = 3  # the first whose readers know these keywords
# Each keyword, with the size that one or more such arrays make up.
COUNTED = {"antenna_grid": "antennas", "element_grid": "elements", "user_grid": "user_antennas"}

_ROWS_BY_COLUMNS = re.compile(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*")


class Grid(NamedTuple):
    """An array whose places are numbered row by row."""

    rows: int
    columns: int

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}"


Shaped = Keyword[str | Sequence[int], Grid]


def _grid_keyword(whose: str) -> Any:
    return keyword(
        Field(
            "", "text", per_sample=False, help=f"For figures: {whose} rows and columns, like 2x4."
        )
    )


class GridKeywords(Keywords):
    antenna_grid: Shaped = _grid_keyword("each station's")
    element_grid: Shaped = _grid_keyword("each surface's")
    user_grid: Shaped = _grid_keyword("each user's")


def as_grid(name: str, given: object) -> Grid | None:
    """From a pair or from text such as "8x4". None for anything else."""
    if isinstance(given, str) and (found := _ROWS_BY_COLUMNS.fullmatch(given)):
        given = [int(side) for side in found.groups()]
    if isinstance(given, list | tuple) and len(given) == 2:
        return Grid(*(whole_number(name, side, 1) for side in given))
    return None


def checked_grids(problem: Any) -> dict[str, Grid | None]:
    """Those that were given. An array that the problem lacks has none."""
    grids = {}
    for name in sorted(problem.given & COUNTED.keys()):
        given, noun = getattr(problem, name), COUNTED[name]
        grid, count = as_grid(name, given), problem.sizes.get(noun, 0)
        if grid is None:
            raise InputError(f'{name} is {given!r}. Give rows and columns, like "2x4".')
        if count % grid.size:
            raise InputError(
                f"{name} is {grid}, but the {count} {noun} do not form whole arrays of that shape. "
                "Give the rows and columns of one array."
            )
        grids[name] = grid if count else None
    return grids


def lasting_grids(old: Any, new: Any) -> dict[str, Grid]:
    """Those of a problem that still hold after a change, since their arrays kept their size."""
    return {
        name: grid
        for name, noun in COUNTED.items()
        if (grid := getattr(old, name)) and old.sizes.get(noun) == new.sizes.get(noun)
    }
