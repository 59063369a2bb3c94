"""sweep and reproduce."""

import importlib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bitjoule.cli.display import emit, progress_bar
from bitjoule.cli.options import Folder, Json, Watts
from bitjoule.errors import unknown

_MOST_LINES = 40


def sweep(
    study: Annotated[Path, Argument(help="A TOML file.")],
    output: Folder,
    scheduler: Annotated[
        str | None,
        Option(help="The address of a Dask scheduler. By default this machine does the work."),
    ] = None,
    workers: Annotated[
        int | None, Option(help="Local worker processes; one for each core by default.")
    ] = None,
    figures: Annotated[bool, Option(help="Draw the figures.")] = True,
    as_json: Json = False,
) -> None:
    """Run methods over a grid of parameters. Running again computes only what is missing."""
    import json

    import numpy as np

    import bitjoule as bj
    from bitjoule.core.tables import format_table
    from bitjoule.statistics import means

    with progress_bar("Sweeping") as progress:
        results = bj.sweep(
            study, output, scheduler=scheduler, workers=workers, figures=figures, progress=progress
        )
    value = results["value"]
    axes, methods, table = (
        [str(name) for name in value.dims[:-2]],
        results["method"].values.tolist(),
        means(value.values),
    )
    rows: list[dict[str, Any]] = [
        {name: results[name].values[place].item() for name, place in zip(axes, point, strict=True)}
        | {
            "mean": {
                name: None if np.isnan(mean) else float(mean)
                for name, mean in zip(methods, table[point], strict=True)
            }
        }
        for point in np.ndindex(table.shape[:-1])
    ]
    cells = [
        [f"{row[name]:.4g}" if isinstance(row[name], float) else str(row[name]) for name in axes]
        + ["failed" if mean is None else f"{mean:.6g}" for mean in row["mean"].values()]
        for row in rows[:_MOST_LINES]
    ]
    lines = [
        f"Means of {results.sizes['sample']:,} samples, in {value.attrs['units']}:",
        format_table([*axes, *methods], cells),
    ]
    lines += [f"... and {len(rows) - _MOST_LINES:,} more points."] * (len(rows) > _MOST_LINES)
    failed = int((results["error"] >= 0).sum())
    if failed:
        lines.append(
            f"{failed:,} failed, and are left out of the means. "
            f"One with: {json.loads(results['error'].attrs['messages'])[0]}"
        )
    emit(
        as_json,
        {"unit": value.attrs["units"], "points": rows, "failed": failed},
        "\n".join(lines),
        output,
    )


def reproduce(
    paper: Annotated[str, Argument(help="gmlb or qnn.")],
    output: Folder,
    quick: Annotated[
        bool, Option("--quick", help="Small versions, which say little about the claims.")
    ] = False,
    watts: Watts = None,
    as_json: Json = False,
) -> None:
    """Redraw a paper's figures, and test its numeric claims."""
    from bitjoule.papers.claims import write_claims
    from bitjoule.studies.folder import claimed

    if paper.lower() not in ("gmlb", "qnn"):
        raise unknown("paper", paper, ("gmlb", "qnn"))
    reproduction = importlib.import_module(f"bitjoule.papers.{paper.lower()}").Reproduction(
        output.expanduser(), quick, watts
    )
    with (
        claimed(output, f"reproduction-{paper.lower()}") as folder,
        progress_bar("Reproducing") as progress,
    ):
        claims, steps = [], reproduction.steps()
        for done, step in enumerate(steps):
            progress(done, len(steps))
            claims += step()
        claims.sort(key=lambda claim: claim.figure)
        table = write_claims(claims, folder)
    emit(as_json, {"claims": [claim._asdict() for claim in claims]}, table.strip(), output)
