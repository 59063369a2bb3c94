"""Anyone's answer, from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bitjoule.errors import InputError
from bitjoule.files.read import read_fields


def load_answer(
    path: Path, problem: Any, described: Mapping[str, str], sample_axis: str | None
) -> tuple[Any, list[Any]]:
    """The problem that the answer is scored on, and its variables."""
    names = list(problem.VARIABLES)
    try:
        result = None if described else problem.RESULT.load(path)
    except InputError:
        result = None
    if result is not None:
        return problem.without_surface() if result.method == "no-ris" else problem, [
            getattr(result, name) for name in names
        ]
    known = problem.sizes | {"samples": len(problem)}
    values = read_fields(
        path, problem.VARIABLES, described, needed=names[:1], sample_axis=sample_axis, known=known
    )
    if "phases" not in values and problem.sizes.get("elements"):
        raise InputError(
            f"{path} has no variable named phases. Say which holds them, like --phases 'theta[n]'."
        )
    return problem, [values.get(name) for name in names]
