"""Several methods on the same samples."""

import dataclasses
import functools
import math
import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from bitjoule.core import histories, latex, summary
from bitjoule.core.attempts import Attempt, attempts
from bitjoule.core.changes import Changed, Changes
from bitjoule.core.estimates import IN_DECIBELS, Estimate, estimates
from bitjoule.core.family import Family, MethodLike
from bitjoule.core.metering import Meter
from bitjoule.core.method import Method
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Origin, Result
from bitjoule.core.scales import scale_for
from bitjoule.core.solving import Progress, solve
from bitjoule.core.summary import Tally
from bitjoule.core.tables import format_table, with_prefix
from bitjoule.core.user_code import is_users
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array, whole_number
from bitjoule.files.atomic import check_output
from bitjoule.files.table import write_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Methods = Iterable[MethodLike | Changed] | Mapping[str, MethodLike | Changed] | None
TABLE_SUFFIXES = (".csv", ".tex")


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
    feasible: float  # the share of its answers that met every floor
    difference: float | None  # its mean less the reference's
    difference_half_width: float | None  # of the paired 95% confidence interval
    mean_dbm: float | None  # these four are None unless the value is in watts
    half_width_db: float | None
    difference_db: float | None
    difference_half_width_db: float | None
    own_mean: float | None  # over all the samples that this method solved
    own_mean_dbm: float | None
    changes: str  # of the problem, for this method alone


@dataclass(frozen=True, repr=False)
class Comparison:
    """Print it for a table. The dicts go by the methods' labels."""

    results: dict[str, Result]  # each holds the samples that its method solved
    failures: dict[str, str]  # the first error of each user's method that failed on a sample
    unit: str
    title: str  # of the objective
    less_is_better: bool
    solved: dict[str, Array]  # (S,) masks: which of the problem's samples are in each result
    reference: str  # the method that differences are from
    has_floors: bool
    changes: dict[str, str] = dataclasses.field(default_factory=dict)  # of a method's problem

    def against(self, reference: str) -> Self:
        """The same comparison, with the differences from another method."""
        _check_reference(reference, [*self.results, *self.failures])
        return dataclasses.replace(self, reference=reference)

    def aligned(self, arrays: Iterable[Array], missing: float = np.nan) -> Array:
        """(methods, S, …), from an array for each result."""
        arrays = list(arrays)
        table = np.full(np.shape(list(self.solved.values())) + arrays[0].shape[1:], missing)
        for row, solved, array in zip(table, self.solved.values(), arrays, strict=True):
            row[solved] = array
        return table

    @functools.cached_property
    def status(self) -> Array:
        """(methods, S), with `summary.FAILED` where a method gave no answer."""
        if not self.results:
            return np.zeros((0, 0), int)
        statuses = (np.atleast_1d(each.status) for each in self.results.values())
        return self.aligned(statuses, summary.FAILED)

    @functools.cached_property
    def counted(self) -> dict[str, Array]:
        """(S,) masks: which of the problem's samples enter each mean."""
        masks = summary.counted(self.status) if self.results else ()
        return dict(zip(self.results, masks, strict=True))

    @functools.cached_property
    def tallies(self) -> dict[str, Tally]:
        return {
            label: Tally.of(status, summary.gaps(result))
            for (label, result), status in zip(self.results.items(), self.status, strict=True)
        }

    @functools.cached_property
    def _own_values(self) -> Array:
        values = self.aligned(np.atleast_1d(each.value) for each in self.results.values())
        return summary.own(values, self.status)

    @functools.cached_property
    def _values(self) -> Array:
        return summary.comparable(self._own_values, self.status)

    @property
    def _has_moved_means(self) -> bool:
        return bool(self.results) and bool(summary.moved(self.status).any())

    @functools.cached_property
    def _estimates(self) -> dict[str, Estimate]:
        if not self.results:
            return {}
        by_label = dict(zip(self.results, self._values, strict=True))
        reference = by_label.get(self.reference, np.full(1, np.nan))
        found = estimates(self._values, reference, self.unit == "W", self._own_values)
        return dict(zip(self.results, found, strict=True))

    @property
    def rows(self) -> list[Row]:
        if not self.results:
            return []
        best = summary.best(self._values, self.less_is_better)
        return [self._row(label, best[counted]) for label, counted in self.counted.items()]

    def _row(self, label: str, best: Array) -> Row:
        tally = self.tallies[label]
        estimate = self._estimates[label]
        cost = self.results[label].cost
        solved = int(self.solved[label].sum())
        share = None
        if estimate.mean is not None:
            share = _share(estimate.mean, float(best.mean()), self.less_is_better)
        return Row(
            method=label,
            share=share,
            seconds=cost.seconds / solved,
            cpu_seconds=cost.cpu_seconds / solved,
            joules=None if cost.joules is None else cost.joules / solved,
            energy_source=cost.source,
            changes=self.changes.get(label, ""),
            left_out=tally.samples - len(best),
            **estimate._asdict(),
            **tally.columns(),
        )

    def _notes(self) -> list[str]:
        notes = [summary.LOWER_IS_BETTER] if self.less_is_better else []
        notes += summary.describe_changes(self.changes)
        if self.results:
            notes += summary.describe_left_out(self.status, list(self.results))
            notes += summary.describe_moved(self.status)
        return notes + [f"{label} failed: {reason}" for label, reason in self.failures.items()]

    def __repr__(self) -> str:
        rows = self.rows
        scale = scale_for(self.unit)
        cells = [
            self._estimates[label].cells(self.unit, label == self.reference)
            for label in self.results
        ]
        columns = {
            "method": list(self.results),
            summary.with_unit("mean", scale.unit): [each[0] for each in cells],
            "95% CI": [each[1] for each in cells],
        }
        if self._has_moved_means:
            columns["own mean"] = [each[3] for each in cells]
        if len(rows) > 1:
            columns[f"vs {self.reference}"] = [each[2] for each in cells]
        columns["of best"] = ["" if row.share is None else f"{row.share:.2%}" for row in rows]
        if self.has_floors:
            columns["feasible"] = [summary.percent(row.feasible) for row in rows]
        columns["converged"] = list(map(str, self.tallies.values()))
        columns["time/sample"] = [with_prefix(row.seconds, "s") for row in rows]
        columns["CPU/sample"] = [with_prefix(row.cpu_seconds, "s") for row in rows]
        notes = []
        if any(row.joules is not None for row in rows):
            columns["energy/sample"] = [
                "" if row.joules is None else with_prefix(row.joules, "J") for row in rows
            ]
            sources = dict.fromkeys(row.energy_source for row in rows)
            notes.append(f"Energy is {', then '.join(sources)}.")
        table = format_table(list(columns), list(zip(*columns.values(), strict=True)))
        return "\n".join([table, *notes, *self._notes()])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table: to .csv with every column, or to .tex for a paper."""
        inputs = {each for result in self.results.values() for each in result.inputs}
        path = check_output(path, TABLE_SUFFIXES, *inputs)
        if path.suffix.lower() == ".tex":
            return self._save_latex(path)
        names = [field.name for field in dataclasses.fields(Row)]
        names = [name for name in names if self.unit == "W" or name not in IN_DECIBELS]
        rows = (
            [*(getattr(row, name) for name in names), self.unit, self.reference]
            for row in self.rows
        )
        write_rows(path, [*names, "unit", "reference"], rows)

    def _save_latex(self, path: Path) -> None:
        rows = self.rows
        scale = scale_for(self.unit, [row.mean or 0 for row in rows])
        values = dict(zip(self.results, self._values, strict=True)) if rows else {}
        columns = {
            "Method": [
                latex.escape(tally.marked(label, feasible=False))
                for label, tally in self.tallies.items()
            ],
            summary.with_unit(self.title, scale.unit): [
                latex.interval(scale.mean(each)) for each in values.values()
            ],
        }
        if self._has_moved_means:
            columns[summary.with_unit("Own mean", scale.unit)] = [
                latex.interval(scale.mean(each)) for each in self._own_values
            ]
        if len(rows) > 1 and self.reference in values:
            reference = values[self.reference]
            columns[summary.with_unit(f"vs {self.reference}", scale.of_differences)] = [
                latex.interval(scale.difference(each, reference), signed=True)
                if label != self.reference
                else "--"
                for label, each in values.items()
            ]
        if self.has_floors:
            columns["Feasible"] = [latex.escape(summary.percent(row.feasible)) for row in rows]
        columns["CPU time"] = [
            with_prefix(row.cpu_seconds, "s").replace(" u", r" $\mu$") for row in rows
        ]
        notes = [summary.INTERVALS, *self._notes()]
        latex.write_tabular(path, list(columns), zip(*columns.values(), strict=True), notes)

    def plot(self, path: str | os.PathLike[str] | None = None, **options: Any) -> "Figure":
        """Draw the means and times, with the options of `plots.comparison`."""
        from bitjoule.plots import comparison

        return comparison(self, path, **options)


def _check_reference(reference: str, labels: list[str]) -> None:
    if reference not in labels:
        raise unknown("reference", reference, labels)


def _share(mean: float, best: float, less_is_better: bool) -> float | None:
    """1 for the best and less for the worse. Negative values have no shares."""
    if math.isclose(mean, best, rel_tol=1e-12):
        return 1.0
    if min(mean, best) < 0:
        return None
    return best / mean if less_is_better else mean / best


class _Entry(NamedTuple):
    method: Method
    problem: BaseProblem  # with the changes made
    changes: Changes


def _labelled(family: Family, problem: BaseProblem, methods: Methods) -> dict[str, _Entry]:
    def resolve(given: MethodLike | Changed) -> _Entry:
        method, changes = family.contender(given)
        own = changes.apply(problem)
        return _Entry(method or family.default(own), own, changes)

    if methods is None:
        usual = [name for name in family.baselines if not family.method(name).ignores(problem)]
        methods = ["default", *usual]
    if isinstance(methods, Mapping):
        return {str(label): resolve(each) for label, each in methods.items()}
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    labelled: dict[str, _Entry] = {}
    for each in map(resolve, methods):
        label = each.changes.label(each.method.label())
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
    reference: str | None = None,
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
    reference = next(iter(labelled)) if reference is None else reference
    _check_reference(reference, list(labelled))
    # Refused here, or they would pass for failures of a user's method.
    whole_number("seed", seed, 0)
    if threads is not None:
        whole_number("threads", threads, 1, 4096)
    for entry in labelled.values():
        entry.method.accept(entry.problem)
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
    for label, (method, own, _) in labelled.items():
        run = functools.partial(solve_metered, method=method)
        if is_users(method):
            tried: Iterable[Attempt[Result]] = attempts(own, method, run)
        else:
            tried = [Attempt(slice(0, len(problem)), run(own))]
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
            parts = [_joined(parts, Origin(method.accept(own[mask]), method))]
        if parts:
            results[label], solved[label] = parts[0], mask
    return Comparison(
        results=results,
        failures=failures,
        unit=problem.unit,
        title=problem.title,
        less_is_better=problem.goal.less_is_better,
        solved=solved,
        reference=reference,
        has_floors=any(entry.problem.floors for entry in labelled.values()),
        changes={label: each.changes.text for label, each in labelled.items() if each.changes.text},
    )
