"""Several methods on the same samples."""

import dataclasses
import functools
import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bitjoule.core import histories, summary
from bitjoule.core.attempts import Attempt, attempts
from bitjoule.core.family import Family, MethodLike
from bitjoule.core.metering import Meter
from bitjoule.core.method import Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Origin, Result
from bitjoule.core.solving import Progress, solve
from bitjoule.core.summary import Tally
from bitjoule.core.tables import format_table, with_prefix
from bitjoule.core.user_code import is_users
from bitjoule.errors import InputError
from bitjoule.fields import Array, whole_number
from bitjoule.files.atomic import check_output
from bitjoule.files.table import write_rows
from bitjoule.statistics import half_width

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Methods = Iterable[MethodLike] | Mapping[str, MethodLike] | None


@dataclass(frozen=True)
class Row:
    """One method's figures. Costs are per sample, include training and leave out compilation."""

    method: str
    mean: float | None  # over the samples that every method solved; None if there are none
    half_width: float | None  # of the 95% confidence interval
    share: float | None  # of the mean of the best value that any method found on each sample
    seconds: float
    cpu_seconds: float
    joules: float | None
    energy_source: str
    samples: int  # all of the problem's. The next six say how they ended
    converged: int
    budget: int
    diverged: int
    out_of_range: int
    infeasible: int
    failed: int
    certified: int | None  # for a method that gives bounds
    gap: float | None  # the largest to the bound, as a share of the value
    left_out: int  # of the mean


@dataclass(frozen=True, repr=False)
class Comparison:
    """Print it for a table. The dicts go by the methods' labels."""

    results: dict[str, Result]  # each holds the samples that its method solved
    failures: dict[str, str]  # the first error of each user's method that failed on a sample
    unit: str
    title: str  # of the objective
    less_is_better: bool
    solved: dict[str, Array]  # (S,) masks: which of the problem's samples are in each result

    def _table(self, arrays: Iterable[Array], missing: float) -> Array:
        """(methods, S), from an array for each result."""
        table = np.full(np.shape(list(self.solved.values())), missing)
        for row, solved, array in zip(table, self.solved.values(), arrays, strict=True):
            row[solved] = array
        return table

    @functools.cached_property
    def _status(self) -> Array:
        return self._table((each.status for each in self.results.values()), summary.FAILED)

    @functools.cached_property
    def counted(self) -> dict[str, Array]:
        """(S,) masks: which of the problem's samples enter each mean."""
        masks = summary.counted(self._status) if self.results else ()
        return dict(zip(self.results, masks, strict=True))

    @functools.cached_property
    def tallies(self) -> dict[str, Tally]:
        return {
            label: Tally.of(status, summary.gaps(result))
            for (label, result), status in zip(self.results.items(), self._status, strict=True)
        }

    @property
    def rows(self) -> list[Row]:
        if not self.results:
            return []
        values = self._table((each.value for each in self.results.values()), np.nan)
        best = summary.best(summary.comparable(values, self._status), self.less_is_better)
        return [
            self._row(label, row[counted], best[counted])
            for (label, counted), row in zip(self.counted.items(), values, strict=True)
        ]

    def _row(self, label: str, values: Array, best: Array) -> Row:
        tally = self.tallies[label]
        cost = self.results[label].cost
        solved = int(self.solved[label].sum())
        mean = share = None
        if len(values):
            mean = float(values.mean())
            share = _share(mean, float(best.mean()), self.less_is_better)
        return Row(
            method=label,
            mean=mean,
            half_width=half_width(values),
            share=share,
            seconds=cost.seconds / solved,
            cpu_seconds=cost.cpu_seconds / solved,
            joules=None if cost.joules is None else cost.joules / solved,
            energy_source=cost.source,
            left_out=tally.samples - len(values),
            **tally.columns(),
        )

    def __repr__(self) -> str:
        rows = self.rows
        header = ["method", summary.with_unit("mean", self.unit), "95% CI", "of best", "converged"]
        header += ["time/sample", "CPU/sample"]
        cells = [
            [
                row.method,
                "" if row.mean is None else f"{row.mean:.6g}",
                "" if row.half_width is None else f"+/- {row.half_width:.3g}",
                "" if row.share is None else f"{row.share:.2%}",
                str(self.tallies[row.method]),
                with_prefix(row.seconds, "s"),
                with_prefix(row.cpu_seconds, "s"),
            ]
            for row in rows
        ]
        notes = []
        if any(row.joules is not None for row in rows):
            header.append("energy/sample")
            for line, row in zip(cells, rows, strict=True):
                line.append("" if row.joules is None else with_prefix(row.joules, "J"))
            sources = dict.fromkeys(row.energy_source for row in rows)
            notes.append(f"Energy is {', then '.join(sources)}.")
        if rows and (left_out := int(summary.left_out(self._status))):
            notes.append(summary.describe_left_out(left_out, rows[0].samples))
        notes += [f"{label} failed: {reason}" for label, reason in self.failures.items()]
        return "\n".join([format_table(header, cells), *notes])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table as CSV."""
        source = next((result.source for result in self.results.values()), None)
        header = [field.name for field in dataclasses.fields(Row)]
        rows = ([*dataclasses.astuple(row), self.unit] for row in self.rows)
        write_rows(check_output(path, (".csv",), source), [*header, "unit"], rows)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the means and times. Returns the figure, and saves it if given a path."""
        from bitjoule.plots import comparison

        return comparison(self, path)


def _share(mean: float, best: float, less_is_better: bool) -> float | None:
    """1 for the best and less for the worse. Negative values have no shares."""
    if mean == best:
        return 1.0
    if min(mean, best) < 0:
        return None
    return best / mean if less_is_better else mean / best


def _labelled(family: Family, problem: BaseProblem, methods: Methods) -> dict[str, Method]:
    if methods is None:
        usual = [each for each in map(family.method, family.baselines) if not each.ignores(problem)]
        return {each.name: each for each in (family.default(problem), *usual)}
    if isinstance(methods, Mapping):
        return {str(label): family.method(each) for label, each in methods.items()}
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    labelled: dict[str, Method] = {}
    for each in map(family.method, methods):
        label = each.label()
        labelled[f"{label} #{len(labelled) + 1}" if label in labelled else label] = each
    return labelled


def _joined(parts: list[Result], origin: Origin) -> Result:
    """One result from those of several groups of samples."""
    first = parts[0]
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in first.arrays().keys() - {"history"}
    }
    if first.history is not None:
        count = len(joined["value"])
        edges = np.cumsum([0, *(len(part.value) for part in parts)])
        places = map(slice, edges[:-1], edges[1:])
        steps = (
            histories.trimmed(np.asarray(part.history), part.value, part.less_is_better, count)
            for part in parts
        )
        joined["history"] = histories.joined(list(zip(places, steps, strict=True)), count)
    costs = {
        phase: functools.reduce(operator.add, (part.costs[phase] for part in parts))
        for phase in first.costs
    }
    return dataclasses.replace(first, **joined, costs=costs, origin=origin)


def compare(
    family: Family,
    problem: BaseProblem,
    methods: Methods,
    *,
    seed: int = 0,
    history: bool = False,
    threads: int | None = None,
    watts: float | str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    family.check(problem)
    labelled, meter = _labelled(family, problem, methods), Meter(watts)
    if not labelled:
        raise InputError("There are no methods to compare. Name at least one.")
    # Refused here, or they would pass for failures of a user's method.
    whole_number("seed", seed, 0)
    if threads is not None:
        whole_number("threads", threads, 1, 4096)
    for method in labelled.values():
        method.accept(problem)
    finished = shown = 0

    def advance(done: int, _: int) -> None:
        nonlocal shown
        shown = max(shown, finished + done)  # samples that are tried again count once
        if progress:
            progress(shown, len(labelled) * len(problem))

    solve_metered = functools.partial(
        solve, seed=seed, history=history, threads=threads, meter=meter, progress=advance
    )
    results: dict[str, Result] = {}
    failures: dict[str, str] = {}
    solved: dict[str, Array] = {}
    for label, method in labelled.items():
        run = functools.partial(solve_metered, method=method)
        if is_users(method):
            tried: Iterable[Attempt] = attempts(problem, method, run)
        else:
            tried = [Attempt(slice(0, len(problem)), run(problem))]
        parts, mask = [], np.zeros(len(problem), bool)
        for samples, result, error in tried:
            if result is None:
                failures.setdefault(label, error)
            else:
                parts.append(result)
                mask[samples] = True
            finished += samples.stop - samples.start
            advance(0, 0)
        if len(parts) > 1:
            parts = [_joined(parts, Origin(method.accept(problem[mask]), method))]
        if parts:
            results[label], solved[label] = parts[0], mask
    return Comparison(
        results, failures, problem.unit, problem.title, problem.goal.less_is_better, solved
    )
