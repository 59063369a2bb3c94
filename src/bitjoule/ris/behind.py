"""Whether a surface that only reflects reaches what lies behind it. Papers differ, so we ask."""

from typing import Any

import numpy as np

from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array

REACHED, BLOCKED = "reached", "blocked"


def read_behind(given: object) -> str | None:
    if given is None:
        return None
    choice = str(given).strip().lower()
    if choice not in (REACHED, BLOCKED):
        raise unknown("value of behind", given, (REACHED, BLOCKED))
    return choice


def which_is_meant(situation: str, other_ways: str = "") -> InputError:
    return InputError(
        f'{situation} Say which you mean: behind="{REACHED}" ignores the side, as most papers do, '
        f'and behind="{BLOCKED}" leaves no link with what is behind. {other_ways}'.strip()
    )


def links_without_star(problem: Any, behind: str | None) -> dict[str, Array]:
    """The links that change when a surface that only reflects takes a STAR surface's place."""
    if behind == REACHED or not problem.sides.any():
        return {}
    if behind is None:
        raise which_is_meant(
            "Some users are behind the STAR surface, and the new one only reflects."
        )
    carriers, users, user_antennas, *_ = problem.shape
    links = problem.ris_user.reshape(-1, carriers, users, user_antennas, problem.elements)
    in_front = problem.stacked("sides")[:, None, :, None, None] == 0
    kept = np.where(in_front, links, 0).reshape(-1, *problem.shape_of(problem.FIELDS["ris_user"]))
    return {"ris_user": kept if len(kept) > 1 else kept[0]}
