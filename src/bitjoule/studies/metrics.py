"""Users' own measures of an answer: functions of one sample's problem and result."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.attempts import describe_error
from bitjoule.core.own_parts import short_name
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Result
from bitjoule.core.user_code import function_named
from bitjoule.errors import InputError
from bitjoule.fields import Array

Metrics = dict[str, Callable[..., Any]]


def read_metrics(given: Any, folder: Path) -> Metrics:
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        named = [(None, each) for each in (given if isinstance(given, list | tuple) else [given])]
    metrics: Metrics = {}
    for name, entry in named:
        function = function_named(entry, folder)
        if not callable(function):
            raise InputError(f'The metric {entry!r} is no function. Write "module:function".')
        name = short_name(function) if name is None else str(name)
        if name in metrics or not re.fullmatch(r"[A-Za-z]\w{0,49}", name, re.ASCII):
            raise InputError(
                f"The metric's name {name!r} is used twice, or is no plain word. Name each, as in "
                'metrics = { outage = "module:function" }.'
            )
        metrics[name] = function
    return metrics


def measure(metrics: Metrics, problem: BaseProblem, result: Result) -> dict[str, Array]:
    """Each metric's (S,) or (S, K) numbers, for a problem with a sample axis."""
    if not metrics:
        return {}
    rows: dict[str, list[Array]] = {name: [] for name in metrics}
    for i in range(len(problem)):
        arrays: dict[str, Any] = {name: array[i] for name, array in result.arrays().items()}
        one = dataclasses.replace(result, **arrays)
        for name, function in metrics.items():
            rows[name].append(_call(name, function, problem[i], one))
    return {name: np.stack(each) for name, each in rows.items()}


def _call(name: str, function: Callable[..., Any], problem: BaseProblem, result: Result) -> Array:
    try:
        returned = function(problem, result)
    except Exception as error:
        raise InputError(f"The metric {name} raised {describe_error(error)}") from error
    numbers = np.asarray(returned)
    if numbers.dtype.kind not in "biuf" or numbers.shape not in ((), result.rates.shape):
        raise InputError(
            f"The metric {name} returned {type(returned).__name__} of shape {numbers.shape} and "
            f"type {numbers.dtype}. Return one real number, or one for each user."
        )
    if not np.isfinite(numbers).all():
        raise InputError(f"The metric {name} returned NaN or infinity. Keep it finite.")
    return numbers.astype(float)
