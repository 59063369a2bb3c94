"""What the command prints: results on standard output, progress on standard error."""

import contextlib
import json
import math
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
        print(json.dumps(_plain(record | {"written": paths}), allow_nan=False))
    else:
        print(text + (f"\nWrote {', '.join(paths)}" if paths else ""))


def _plain(value: Any) -> Any:
    """As JSON can hold it: arrays as lists, and null for a number that is not finite."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
