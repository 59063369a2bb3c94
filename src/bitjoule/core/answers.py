"""Anyone's answer, from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Result
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Field
from bitjoule.files.description import as_option, spell
from bitjoule.files.variable import CutOffError


def saved_result(path: Path, problem: BaseProblem) -> Result | None:
    """None for a file that is no result of bitjoule's, which is then read like anyone's."""
    try:
        return problem.RESULT.load(path)
    except CutOffError:
        raise
    except InputError:
        return None


def variables_of(result: Result, fields: Mapping[str, Field], path: Path) -> dict[str, Any]:
    """A result knows its sample axis, so another of its axes must never pass for that."""
    variables = {name: getattr(result, name) for name in fields}
    for name, array in variables.items():
        if array is None or array.ndim - np.ndim(result.value) != len(fields[name].axes):
            raise InputError(
                f"{path} holds no {name} of shape {fields[name].layout()}, so it answers another "
                "problem. Give the options that it was solved with."
            )
    return variables


def check_complete(
    values: Mapping[str, Any], fields: Mapping[str, Field], sizes: Mapping[str, int], path: Path
) -> None:
    """Only a variable with no entries may be missing."""
    for name, field in fields.items():
        if name not in values and all(sizes.get(AXES[axis][0], 1) for axis in field.axes):
            example = as_option(name, f"NAME[{spell(field.axes)}]")
            raise InputError(
                f"{path} has no variable named {name}. Say which it is, like {example}."
            )
