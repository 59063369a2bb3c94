"""Where the arrays and the users are, in metres, and which side of a surface they are on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.core.seeds import draw_samples
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, as_numbers, number, whole_number
from bitjoule.ris.behind import BLOCKED, which_is_meant
from bitjoule.ris.grids import Grid, as_grid
from bitjoule.shapes import squarest

Point = Sequence[float] | Array
Points = Sequence[Point] | Array
Layout = int | str | Sequence[int]

X, Y, Z = range(3)


def grid(name: str, layout: Layout) -> Grid:
    """Rows and columns, from a pair, "8x4", or a count to lay out squarely."""
    return as_grid(name, layout) or Grid(*squarest(whole_number(name, layout, 1, AXES["n"][1])))


def panel(sides: Grid, across: int, spacing: float) -> Array:
    """Offsets from the centre of an upright panel, row by row. Its rows run along `across`."""
    rows, columns = sides
    offsets = np.zeros((rows, columns, 3))
    offsets[..., Z] = spacing * (np.arange(rows) - (rows - 1) / 2)[:, None]
    offsets[..., across] = spacing * (np.arange(columns) - (columns - 1) / 2)
    return offsets.reshape(-1, 3)


def _coordinates(name: str, value: Point | Points, rank: int, hint: str = "") -> Array:
    array = as_numbers(name, value, Field("", low=-1e9, high=1e9))
    if array.ndim != rank or array.shape[-1] != 3 or not array.size:
        wanted = "(x, y, z)" if rank == 1 else "a list of (x, y, z)"
        raise InputError(f"{name} has shape {array.shape}. It should be {wanted}.{hint}")
    return array


def centres(name: str, one: Point | None, several: Points | None, usual: Point) -> Array:
    """(count, 3), from the parameter `name` or from its plural."""
    if several is None:
        hint = f" For several, give {name}s."
        return _coordinates(name, usual if one is None else one, 1, hint)[None]
    if one is not None:
        raise InputError(f"{name} would have no effect beside {name}s. Give either, not both.")
    return _coordinates(f"{name}s", several, 2)


def count_of(noun: str, given: int | None, name: str, positions: Array) -> int:
    """The number of positions, which a count that was given too must equal."""
    if given is not None and whole_number(noun, given, 1) != len(positions):
        raise InputError(
            f"{noun} is {given}, but the scenario has a position for {len(positions)}. "
            f"Give {name} with one (x, y, z) for each."
        )
    return len(positions)


class Region(NamedTuple):
    """Where users can be: in a level disc around one centre (3,), or around each one's (K, 3)."""

    centre: Array
    radius: float

    def places(self, seed: int, samples: range, users: int) -> Array:
        """(S, K, 3)."""

        def draw(rng: np.random.Generator, count: int) -> tuple[Array]:
            area, turn = rng.random((2, count, users))
            spot = self.radius * np.sqrt(area) * np.exp(2j * np.pi * turn)
            return (self.centre + np.stack([spot.real, spot.imag, np.zeros_like(area)], -1),)

        return draw_samples(draw, seed, "geometric users", samples, users)[0]


def user_region(centre: Point | None, radius: float | None, positions: Points | None) -> Region:
    if positions is None:
        return Region(
            _coordinates("user_centre", (50, 0, 1.5) if centre is None else centre, 1),
            number("user_radius", 8 if radius is None else radius, 0, 1e9),
        )
    if centre is not None or radius is not None:
        raise InputError(
            "user_positions fixes the users, so user_centre and user_radius would have no effect. "
            "Give either, not both."
        )
    return Region(_coordinates("user_positions", positions, 2), 0)


class Face(NamedTuple):
    """A surface's plane y = `plane`, and which way along y it reflects: +1 or −1."""

    plane: float
    direction: float

    @classmethod
    def of(cls, surface: Array, stations: Array, users: Region) -> "Face":
        """Toward the stations. If they are in its plane or on both sides, toward the users."""
        plane = float(surface[Y])
        sides = np.sign(stations[:, Y] - plane)
        toward_users = np.sign((users.centre[..., Y] - plane).mean())
        return cls(plane, float(np.sign(sides.min() + sides.max()) or toward_users or 1))

    def hides(self, places: Array, depth: float = 0) -> Array:
        """Which of these places lie behind it, by more than `depth`."""
        return self.direction * (places[..., Y] - self.plane) + depth < 0


def check_reflecting(
    faces: Sequence[Face], stations: Array, users: Region, behind: str | None
) -> None:
    """If anything can lie behind a surface that only reflects, `behind` must say what follows."""
    for face in faces:
        plane = f"The surface lies in the plane y = {face.plane:g}"
        has_users_behind = face.hides(users.centre, -users.radius).any()
        if behind is None and (has_users_behind or face.hides(stations).any()):
            raise which_is_meant(
                f"{plane}, and {'users can be' if has_users_behind else 'a station is'} behind it.",
                "The command's option is --behind. Or else move the surface "
                'along y, or give surface="star" to serve both sides.',
            )
        if behind == BLOCKED and face.hides(users.centre, users.radius).all():
            raise InputError(
                f"{plane} with the base station on one side and all users on the other, so it "
                "reflects to none of them. Move it along y until they are on the same side, or "
                'give behind="reached" or surface="star".'
            )


def check_transmitting(faces: Sequence[Face], stations: Array) -> None:
    """A user has one entry in `sides`, which must hold for every surface and station."""
    if len(set(faces)) > 1 or faces[0].hides(stations).any():
        raise InputError(
            "Each user must be on the same side of every STAR surface, seen from every station. "
            "Give all surfaces the same y, and put all stations on one side of that."
        )
