"""sweep and reproduce."""

import importlib
import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bitjoule.cli.display import emit, progress_bar
from bitjoule.cli.options import Folder, Json, Watts
from bitjoule.errors import InputError, unknown

if TYPE_CHECKING:
    import xarray

    from bitjoule.studies.table import Row

_MOST_LINES = 100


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
    samples: Annotated[
        int | None,
        Option(help="In place of the study's, for a quick look. A full run reuses them."),
    ] = None,
) -> None:
    """Run methods over a grid of parameters. Running again computes only what is missing."""
    import bitjoule as bj
    from bitjoule.studies import table
    from bitjoule.studies.running import MovedMeansWarning

    with progress_bar("Sweeping") as progress, warnings.catch_warnings():
        warnings.simplefilter("ignore", MovedMeansWarning)  # the table says it
        results = bj.sweep(
            study,
            output,
            samples=samples,
            scheduler=scheduler,
            workers=workers,
            figures=figures,
            progress=progress,
        )
    rows = list(table.rows(results))
    count = results.sizes["algorithm"]
    points = [rows[low : low + count] for low in range(0, len(rows), count)]
    record = {
        "unit": results["value"].attrs["units"],
        "points": [
            each[0].point | {"mean": {row.algorithm: row.estimate.mean for row in each}}
            for each in points
        ],
        "reference": results.attrs["reference"],
        "rows": table.as_columns(rows),
        "failed": sum(row.tally.counts["failed"] for row in rows),
        "reused": results.attrs["reused"],
        "outdated": results.attrs["outdated"],
    }
    emit(as_json, record, "\n".join([_table(results, rows), *_notes(results, rows)]), output)
    if record["failed"]:
        raise SystemExit(1)


def _table(results: "xarray.Dataset", rows: "list[Row]") -> str:
    from bitjoule.core import summary
    from bitjoule.core.scales import scale_for
    from bitjoule.core.tables import format_table
    from bitjoule.plots.sweep_axes import Axis

    rows = rows[:_MOST_LINES]
    reference = results.attrs["reference"]
    cells = [row.estimate.cells(row.unit, row.algorithm == reference) for row in rows]
    units = [scale_for(row.unit).unit for row in rows]
    columns = [("algorithm", [row.algorithm for row in rows])]
    for name in rows[0].point:
        axis = Axis.of(results[name])
        texts = dict(zip(results[name].values.tolist(), axis.texts, strict=True))
        columns.append(
            (summary.with_unit(name, axis.unit), [texts[row.point[name]] for row in rows])
        )
    if len(set(units)) > 1:
        columns += [("mean", [each[0] for each in cells]), ("unit", units)]
    else:
        columns.append((summary.with_unit("mean", units[0]), [each[0] for each in cells]))
    columns.append(("95% CI", [each[1] for each in cells]))
    if summary.moved(results["status"].values).any():
        columns.append(("own mean", [each[3] for each in cells]))
    if results.sizes["algorithm"] > 1:
        columns.append((f"vs {reference}", [each[2] for each in cells]))
    if results.attrs["has_floors"]:
        columns.append(("feasible", [summary.percent(row.tally.feasible) for row in rows]))
    columns.append(("counted", [str(row.tally.samples - row.left_out) for row in rows]))
    columns.append(("converged", [str(row.tally) for row in rows]))
    header, body = zip(*columns, strict=True)
    return format_table(header, list(zip(*body, strict=True)))


def _notes(results: "xarray.Dataset", rows: "list[Row]") -> list[str]:
    from bitjoule.core import summary

    notes = [summary.LOWER_IS_BETTER] if results["less_is_better"].any() else []
    if hidden := rows[_MOST_LINES:]:
        unconverged = sum(not row.tally.all_converged for row in hidden)
        notes.append(
            f"... and {len(hidden):,} more rows in means.csv. "
            f"In {unconverged:,} of them, not every sample converged."
        )
    changes = {row.algorithm: row.changes for row in rows}
    notes += summary.describe_changes(changes)
    notes += summary.describe_left_out(results["status"].values, list(changes))
    notes += summary.describe_moved(results["status"].values)
    messages = json.loads(results["error"].attrs["messages"])
    for name in results["algorithm"].values:
        errors = results["error"].sel(algorithm=name).values
        errors = errors[errors >= 0]
        if len(errors):
            notes.append(f"{name} failed on {len(errors):,} of its samples: {messages[errors[0]]}")
    if reused := results.attrs["reused"]:
        notes.append(f"Reused {reused:,} of {results['value'].size:,} values.")
    if outdated := results.attrs["outdated"]:
        notes.append(f"Computed {outdated:,} stored values again: what your code reads changed.")
    return notes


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
    if paper.lower() == "qnn" and watts is not None:
        raise InputError("The QNN paper's figures measure no energy. Leave --watts out.")
    metering = {"watts": watts} if paper.lower() == "gmlb" else {}
    reproduction = importlib.import_module(f"bitjoule.papers.{paper.lower()}").Reproduction(
        output.expanduser(), quick, **metering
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
