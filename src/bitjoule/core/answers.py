"""Anyone's answer, from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bitjoule.core.problem import BaseProblem
from bitjoule.errors import InputError
from bitjoule.fields import AXES
from bitjoule.files.description import as_option, spell
from bitjoule.files.read import read_contents
from bitjoule.files.tables.labels import Vocabulary
from bitjoule.files.variable import CutOffError


class StoredAnswer(NamedTuple):
    variables: list[Any]
    method: str | None  # known only for a result that bitjoule saved


def read_answer(
    path: Path,
    problem: BaseProblem,
    described: Mapping[str, str],
    sample_axis: str | None,
    vocabulary: Vocabulary | None = None,
) -> StoredAnswer:
    """The problem's variables, from a saved result or from any file that holds them."""
    fields = problem.VARIABLES
    if not described:
        try:
            result = problem.RESULT.load(path)
        except CutOffError:
            raise
        except InputError:
            pass  # then it is read like anyone's file
        else:
            return StoredAnswer([getattr(result, name) for name in fields], result.method)
    values = read_contents(
        path,
        fields,
        described,
        needed=list(fields)[:1],
        sample_axis=sample_axis,
        known=problem.answer_sizes(),
        vocabulary=vocabulary,
    ).values
    for name, field in fields.items():
        if name not in values and all(
            problem.answer_sizes().get(AXES[axis][0]) for axis in field.axes
        ):
            example = as_option(name, f"NAME[{spell(field.axes)}]")
            raise InputError(
                f"{path} has no variable named {name}. Say which it is, like {example}."
            )
    return StoredAnswer([values.get(name) for name in fields], None)
