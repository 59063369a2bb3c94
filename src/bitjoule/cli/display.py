"""What the command prints: results on standard output, progress on standard error."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_QUIET_SECONDS = 0.5


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """A callback that shows a bar in a terminal, once the work has proved long."""
    started = time.monotonic()
    shown: list[tuple[Any, Any]] = []
    with contextlib.ExitStack() as stack:

        def update(done: int, total: int) -> None:
            if (
                not shown
                and sys.stderr.isatty()
                and time.monotonic() - started > _QUIET_SECONDS
                and done < total
            ):
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(
                    Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                )
                shown.append((bar, bar.add_task(title)))
            for bar, task in shown:
                bar.update(task, completed=done, total=total)

        yield update


def emit(as_json: bool, record: dict[str, Any], text: str, *written: Path | None) -> None:
    paths = [str(path) for path in written if path]
    if as_json:
        print(
            json.dumps(
                record | {"written": paths}, default=lambda array: array.tolist(), allow_nan=False
            )
        )
    else:
        print(text + (f"\nWrote {', '.join(paths)}" if paths else ""))


def describe(problem: Any) -> str:
    """The sizes, and the settings that the numbers rest on."""
    parts = []
    for name, value in problem.settings().items():
        unit = getattr(problem.FIELDS.get(name), "unit", "")
        if name in problem.sizes:
            parts.append(
                f"{value:,} {name[:-1] if value == 1 else name}" if value else "no surface"
            )
        elif isinstance(value, dict):
            parts.append(f"{name} {value['min']:.4g} to {value['max']:.4g} {unit}".strip())
        elif isinstance(value, list):
            listed = ", ".join(f"{each:.4g}" for each in value[:8])
            if len(value) > 8:
                listed += ", ..."
            parts.append(f"{name} {listed} {unit}".strip())
        elif (name, value) != ("weights", 1):
            parts.append(
                f"{name} {value:.4g} {unit}".strip()
                if isinstance(value, float)
                else f"{name} {value}"
            )
    sizes = len(problem.sizes)
    lines = [f"Problem   {', '.join(parts[:sizes])}", f"          {'; '.join(parts[sizes:])}"]
    if problem.source is not None:
        lines.append(f"From file {', '.join(settings_from_file(problem)) or 'no settings'}")
    return "\n".join(lines)


def settings_from_file(problem: Any) -> list[str]:
    """The fields that the file filled, apart from the channels, which have two axes or more."""
    return [name for name in problem.from_file if len(problem.FIELDS[name].axes) < 2]


def describe_value(scored: Any) -> tuple[dict[str, Any], str]:
    import numpy as np

    from bitjoule.statistics import half_width

    values = np.atleast_1d(scored.value)
    mean = float(values.mean())
    width = half_width(values)
    record = {
        "samples": len(values),
        "mean": mean,
        "half_width": width,
        "unit": scored.unit,
        "value": scored.value,
        "sum_rate": scored.sum_rate,
    }
    if width is None:
        return record, f"Value     {mean:.6g} {scored.unit}"
    return (
        record,
        f"Value     mean {mean:.6g} +/- {width:.3g} {scored.unit} (95%), from {values.min():.4g} "
        f"to {values.max():.4g}",
    )


def describe_result(result: Any) -> tuple[dict[str, Any], str]:
    import dataclasses

    import numpy as np

    from bitjoule.core.method import Status
    from bitjoule.core.tables import with_prefix

    record, text = describe_value(result)
    counts = {status.name.lower(): int(np.sum(result.status == status)) for status in Status}
    costs = {phase: dataclasses.asdict(cost) for phase, cost in result.costs.items()}
    record |= {
        "method": result.method,
        "seed": result.seed,
        "settings": result.settings,
        "status": counts,
        "costs": costs,
    }
    lines = [f"Method    {result.method}", text]
    count = record["samples"]
    if getattr(result, "upper_bound", None) is not None:
        gap = float(np.max((result.upper_bound - result.value) / np.maximum(result.value, 1e-250)))
        record |= {
            "upper_bound": result.upper_bound,
            "certified": result.certified,
            "largest_gap": gap,
        }
        lines.append(
            f"Proof     {counts['converged']:,} of {count:,} certified; the largest gap to the "
            f"bound is {gap:.2g} of the value"
        )
        if counts["budget"]:
            lines.append(
                f"          {counts['budget']:,} not certified: raise --option max_boxes=... "
                "or --option tol=..."
            )
    else:
        words = {
            "converged": "converged",
            "budget": "used all their steps",
            "diverged": "diverged, and keep their best point",
            "out_of_range": "lie far outside the training range",
        }
        lines.append(
            "Status    "
            + "; ".join(
                f"{number:,} of {count:,} {words[name]}"
                for name, number in counts.items()
                if number
            )
        )
    if count == 1:
        for name in ("power", "rates"):
            if hasattr(result, name):
                record[name] = getattr(result, name)
                numbers = np.array2string(
                    np.ravel(record[name]), precision=5, threshold=16, prefix=" " * 10
                )
                lines.append(f"{name.capitalize():10}{numbers}")
    for phase, cost in result.costs.items():
        if phase == "solving" or cost.seconds > 0.01:
            energy = (
                "" if cost.joules is None else f", {with_prefix(cost.joules, 'J')} {cost.source}"
            )
            lines.append(
                f"Time      {phase} {with_prefix(cost.seconds, 's')} "
                f"({with_prefix(cost.cpu_seconds, 's')} of CPU){energy}"
            )
    return record, "\n".join(lines)
