"""Problems, scores and results in a few lines of text, and as records for JSON."""

import dataclasses
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from bitjoule.core import summary
from bitjoule.core.estimates import estimates
from bitjoule.core.method import Status
from bitjoule.core.problem import BaseProblem
from bitjoule.core.result import Evaluation, Result
from bitjoule.core.scales import Scale, scale_for
from bitjoule.core.tables import with_prefix
from bitjoule.fields import Array

Described = tuple[dict[str, Any], list[str]]  # a record, and lines that say the same

_MOST_NUMBERS = 8
_MOST_NOTES = 8
_NOTE_WIDTH = 60
_INDENT = " " * 10
_SEARCH_LIMITS = ("seconds", "max_boxes", "tol")
_ENDINGS = {
    "converged": "converged",
    "budget": "used all their steps",
    "diverged": "diverged, and keep their best point",
    "out_of_range": "lie far outside the training range",
    "infeasible": "miss a floor or a constraint",
}


def describe(problem: BaseProblem) -> list[str]:
    """The sizes, and the settings that the numbers rest on."""
    settings = problem.settings()
    nouns = sorted(problem.sizes, key=lambda noun: noun != "samples")
    parts = [
        _setting(problem, name, settings)
        for name, value in settings.items()
        if name not in nouns and (name, value) != ("weights", 1) and not name.endswith("_unit")
    ]
    if problem.extras:
        parts.append(f"extras {', '.join(problem.extras)}")
    lines = [
        f"Problem   {', '.join(_size(noun, problem.sizes[noun]) for noun in nouns)}",
        _INDENT + "; ".join(parts),
    ]
    if problem.source is not None:
        lines.append(f"From file {', '.join(settings_from_file(problem)) or 'no settings'}")
    if problem.read_as:
        lines.append(f"Read      {'; '.join(problem.read_as)}")
    if problem.set_aside:
        lines.append(f"Set aside {_quoted(problem.set_aside)}")
    return lines


def _quoted(notes: tuple[str, ...]) -> str:
    shown = [textwrap.shorten(each, _NOTE_WIDTH, placeholder="...") for each in notes[:_MOST_NOTES]]
    more = f" and {len(notes) - len(shown):,} more" if len(notes) > len(shown) else ""
    return ", ".join(map(repr, shown)) + more


def _size(noun: str, size: int) -> str:
    words = noun.replace("_", " ")
    return f"{size:,} {words[:-1] if size == 1 else words}" if size else "no surface"


def _setting(problem: BaseProblem, name: str, settings: dict[str, Any]) -> str:
    value = settings[name]
    if isinstance(value, dict):
        shown = f"{value['min']:.4g} to {value['max']:.4g}"
    elif isinstance(value, list):
        shown = ", ".join(f"{each:.4g}" for each in value[:_MOST_NUMBERS])
        if len(value) > _MOST_NUMBERS:
            shown += ", ..."
    elif isinstance(value, float):
        shown = f"{value:.4g}"
    else:
        return f"{name} {value}"
    unit = settings.get(f"{name}_unit", problem.FIELDS[name].unit)
    return f"{name} {shown} {'' if unit == 'ratio' else unit}".strip()


def settings_from_file(problem: BaseProblem) -> list[str]:
    """What the file filled, apart from the channels, which have two axes or more."""
    fields = problem.FIELDS
    return [name for name in problem.from_file if name not in fields or len(fields[name].axes) < 2]


def describe_value(problem: BaseProblem, scored: Result | Evaluation) -> Described:
    """Where there are floors, only the feasible samples count."""
    values = np.atleast_1d(scored.value)
    feasible = np.atleast_1d(scored.feasible)
    counted = values[feasible] if problem.floors else values
    record: dict[str, Any] = {
        "samples": len(values),
        "counted": len(counted),
        "feasible_share": float(feasible.mean()),
        **_means(counted, scored.unit),
        "unit": scored.unit,
        "less_is_better": problem.goal.less_is_better,
        "value": scored.value,
        "sum_rate": scored.sum_rate,
        "spent": scored.spent,
    }
    if not len(counted):
        lines = [
            f"Value     none is feasible; at the infeasible points: {_span(values, scored.unit)}"
        ]
    elif problem.goal.less_is_better:
        lines = [f"Value     {_value_text(counted, scored.unit)}; lower is better"]
    else:
        lines = [f"Value     {_value_text(counted, scored.unit)}"]
    if problem.floors:
        share = f"{len(counted):,} of {len(values):,} ({summary.percent(record['feasible_share'])})"
        rest = "; the others enter no mean" if 0 < len(counted) < len(values) else ""
        lines.append(f"Floors    {share} feasible{rest}")
    if len(counted) and not problem.goal.less_is_better:
        spent = np.atleast_1d(scored.spent)
        mean = (spent[feasible] if problem.floors else spent).mean()
        lines.append(f"Spent     {'mean ' if len(counted) > 1 else ''}{with_prefix(mean, 'W')}")
    return record, lines


def _means(values: Array, unit: str) -> dict[str, float | None]:
    padded = np.append(values, np.nan)[None]  # so that it is never empty
    estimate = next(estimates(padded, padded, unit == "W"))._asdict()
    names = ["mean", "half_width"]
    if unit == "W":
        names += ["mean_dbm", "half_width_db"]
    return {name: estimate[name] for name in names}


def _scale(values: Array, unit: str) -> Scale:
    """Watts are shown in dBm, unless some are 0."""
    return scale_for(unit) if values.all() else Scale(unit)


def _span(values: Array, unit: str) -> str:
    scale = _scale(values, unit)
    low, high = scale.show(np.array([values.min(), values.max()]))
    numbers = f"{low:.6g}" if len(values) == 1 else f"from {low:.4g} to {high:.4g}"
    return f"{numbers} {scale.unit}".strip()


def _value_text(values: Array, unit: str) -> str:
    if len(values) == 1:
        return _span(values, unit)
    scale = _scale(values, unit)
    mean, width = scale.mean(values)
    interval = f"mean {mean:.6g} +/- {width:.3g} {scale.unit}".strip()
    return f"{interval} (95%), {_span(values, unit)}"


def describe_result(problem: BaseProblem, result: Result) -> Described:
    record, value_lines = describe_value(problem, result)
    counts = {status.name.lower(): int(np.sum(result.status == status)) for status in Status}
    record |= {
        "feasible": result.feasible,
        "method": result.method,
        "seed": result.seed,
        "settings": result.settings,
        "status": counts,
        "costs": {phase: dataclasses.asdict(cost) for phase, cost in result.costs.items()},
    }
    lines = [f"Method    {result.method}", *value_lines]
    count = record["samples"]
    if result.bound is None:
        endings = (f"{n:,} of {count:,} {_ENDINGS[name]}" for name, n in counts.items() if n)
        lines.append(f"Status    {'; '.join(endings)}")
    else:
        proof, proof_lines = _proof(result)
        record |= proof
        lines += proof_lines
    if count == 1:
        arrays = result.arrays()
        for name in [name for name in ("power", "rates") if name in arrays]:
            record[name] = arrays[name]
            numbers = np.array2string(
                np.ravel(arrays[name]), precision=5, threshold=16, prefix=_INDENT
            )
            lines.append(f"{name.capitalize():10}{numbers}")
    return record, [*lines, *_times(result)]


def _proof(result: Result) -> Described:
    certified = np.atleast_1d(result.arrays()["certified"])
    feasible = np.atleast_1d(result.feasible)
    gap = float(summary.gaps(result)[feasible].max()) if feasible.any() else None
    record = {
        "lower_bound" if result.less_is_better else "upper_bound": result.bound,
        "certified": result.arrays()["certified"],
        "largest_gap": gap,
    }
    line = f"Proof     {certified.sum():,} of {len(certified):,} certified"
    if out_of_reach := int((certified & ~feasible).sum()):
        line += f", {out_of_reach:,} of them as infeasible"
    if gap is not None:
        line += f"; the largest gap to the bound is {gap:.2g} of the value"
    if certified.all():
        return record, [line]
    limits = [name for name in _SEARCH_LIMITS if name in result.settings["options"]]
    remedy = "raise " + " or ".join(f"--option {name}=..." for name in limits or ["tol"])
    return record, [line, f"{_INDENT}{(~certified).sum():,} not certified: {remedy}"]


def _times(result: Result) -> Iterator[str]:
    for phase, cost in result.costs.items():
        if phase == "solving" or cost.seconds > 0.01:
            energy = (
                "" if cost.joules is None else f", {with_prefix(cost.joules, 'J')} {cost.source}"
            )
            yield (
                f"Time      {phase} {with_prefix(cost.seconds, 's')} "
                f"({with_prefix(cost.cpu_seconds, 's')} of CPU){energy}"
            )
