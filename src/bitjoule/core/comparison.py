"""Several methods on the same samples."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bitjoule.core.energy import Meter
from bitjoule.core.family import Family, MethodLike
from bitjoule.core.method import Function, Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Result
from bitjoule.core.solving import solve
from bitjoule.core.tables import format_table, with_prefix
from bitjoule.errors import InputError
from bitjoule.files.atomic import check_output
from bitjoule.files.table import write_rows
from bitjoule.statistics import half_width

Methods = Iterable[MethodLike] | Mapping[str, MethodLike] | None


@dataclass(frozen=True)
class Row:
    """One method's figures. Costs are per sample, include training and leave out compilation."""

    method: str
    mean: float
    half_width: float | None  # of the 95% confidence interval
    share: float  # of the mean of the best value that any method found on each sample
    seconds: float
    cpu_seconds: float
    joules: float | None
    energy_source: str


@dataclass(frozen=True, repr=False)
class Comparison:
    """Print it for a table. `results` holds each method's whole result, by label."""

    results: dict[str, Any]
    failures: dict[str, str]  # the users' functions that raised or broke a constraint
    unit: str

    @property
    def rows(self) -> list[Row]:
        values = [np.atleast_1d(result.value) for result in self.results.values()]
        best = float(np.max(values, axis=0).mean()) if values else 0.0
        return [_row(label, result, best) for label, result in self.results.items()]

    def __repr__(self) -> str:
        rows = self.rows
        header = ["method", f"mean ({self.unit})", "95% CI", "of best", "time/sample", "CPU/sample"]
        cells = [
            [
                row.method,
                f"{row.mean:.6g}",
                "" if row.half_width is None else f"+/- {row.half_width:.3g}",
                f"{row.share:.2%}",
                with_prefix(row.seconds, "s"),
                with_prefix(row.cpu_seconds, "s"),
                *([] if row.joules is None else [with_prefix(row.joules, "J")]),
            ]
            for row in rows
        ]
        metered = bool(rows) and rows[0].joules is not None
        notes = [f"Energy is {rows[0].energy_source}."] if metered else []
        notes += [f"{label} failed: {reason}" for label, reason in self.failures.items()]
        return "\n".join([format_table(header + ["energy/sample"] * metered, cells), *notes])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table as CSV."""
        source = next((result.source for result in self.results.values()), None)
        header = [field.name for field in dataclasses.fields(Row)]
        rows = ([*dataclasses.astuple(row), self.unit] for row in self.rows)
        write_rows(check_output(path, (".csv",), source), [*header, "unit"], rows)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Draw the means and times. Returns the figure, and saves it if given a path."""
        from bitjoule.plots import comparison

        return comparison(self, path)


def _row(label: str, result: Result, best: float) -> Row:
    values, cost = np.atleast_1d(result.value), result.cost
    mean, count = float(values.mean()), len(values)
    joules = None if cost.joules is None else cost.joules / count
    share = mean / best if best else 1.0
    return Row(
        label,
        mean,
        half_width(values),
        share,
        cost.seconds / count,
        cost.cpu_seconds / count,
        joules,
        cost.source,
    )


def _labelled(family: Family, problem: BaseProblem, methods: Methods) -> dict[str, Method]:
    if methods is None:
        usual = [family.method(name) for name in family.baselines]
        return {each.name: each for each in usual if problem.demands() <= each.honours}
    if isinstance(methods, Mapping):
        return {str(label): family.method(each) for label, each in methods.items()}
    labelled: dict[str, Method] = {}
    for each in map(
        family.method,
        methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods],
    ):
        label = each.label()
        labelled[f"{label} #{len(labelled) + 1}" if label in labelled else label] = each
    return labelled


def compare(
    family: Family,
    problem: BaseProblem,
    methods: Methods,
    *,
    seed: int = 0,
    history: bool = False,
    threads: int | None = None,
    watts: float | str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    family.check(problem)
    labelled, meter = _labelled(family, problem, methods), Meter(watts)
    if not labelled:
        raise InputError("There are no methods to compare. Name at least one.")
    for method in labelled.values():
        method.accept(problem)
    results: dict[str, Any] = {}
    failures: dict[str, str] = {}

    def advance(done: int, count: int) -> None:
        if progress:
            progress((len(results) + len(failures)) * count + done, len(labelled) * count)

    for label, method in labelled.items():
        try:
            results[label] = solve(
                problem,
                method,
                seed=seed,
                history=history,
                threads=threads,
                meter=meter,
                progress=advance,
            )
        except Exception as error:
            if not isinstance(method, Function):
                raise
            failures[label] = f"{type(error).__name__}: {error}"
    return Comparison(results, failures, problem.unit)
