"""Running a study."""

import contextlib
import importlib
import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bitjoule.core import summary
from bitjoule.core.solving import Progress
from bitjoule.core.threads import core_count
from bitjoule.fields import whole_number
from bitjoule.studies import cluster as clusters
from bitjoule.studies.figures import write as write_figures
from bitjoule.studies.filling import Filling
from bitjoule.studies.folder import SWEEP_FORMAT, claimed
from bitjoule.studies.plan import Plan
from bitjoule.studies.study import read_study

if TYPE_CHECKING:
    import xarray


class MovedMeansWarning(UserWarning):
    """One method's infeasible answers kept samples out of another's mean."""


def sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    output: str | os.PathLike[str] | None = None,
    *,
    samples: int | None = None,
    scheduler: Any = None,
    workers: int | None = None,
    figures: bool = True,
    progress: Progress | None = None,
) -> "xarray.Dataset":
    """Run methods over a grid of parameters, on the same channels.

    Returns `value`, `rates`, `sum_rate`, `spent`, `feasible`, any metrics, `seconds`, `status`,
    `gap` and `error` over the axes, `algorithm` and `sample`. `mean`, and `difference` from the
    reference method, are over the samples that every method solved, and `own_mean` over all that
    each one solved. If one method's infeasible answers set these apart, there is a warning.

    Args:
        study: A TOML file, or the same as a dict, which may hold objects and functions.
        output: A folder for the results, the figures and every finished chunk. Running again
            computes only what is missing, failed or outdated. Without it nothing is stored.
        samples: In place of the study's, for a quick look.
        scheduler: The address of a Dask scheduler, or a cluster object. By default a cluster of
            `workers` processes, one for each core, runs on this machine.
    """
    plan = Plan(read_study(study, samples))
    workers = core_count() if workers is None else whole_number("workers", workers, 1, 1024)
    owning = contextlib.nullcontext() if output is None else claimed(output, "sweep", SWEEP_FORMAT)
    with owning as folder:
        filling = Filling(plan, folder, progress)
        if needed := filling.workers_needed(workers):
            starting = clusters.local(needed) if scheduler is None else clusters.existing(scheduler)
            with starting as cluster:
                # Slow to import, and the workers are still starting.
                importlib.import_module("bitjoule.studies.results")
                filling.complete(cluster)
        from bitjoule.studies import results

        dataset = results.as_dataset(plan)
        dataset.attrs |= {"reused": filling.reused, "outdated": filling.outdated}
        if folder:
            results.write(dataset, folder)
            write_figures(dataset, folder, plan.study.figures, plan.study.style, figures)
    status = dataset["status"].values
    if summary.takes_samples(status):
        (left_out,) = summary.describe_left_out(status, list(plan.study.methods))
        words = f'{left_out} "own_mean" has each method\'s own samples. {summary.BY_DESIGN}'
        warnings.warn(words, MovedMeansWarning, stacklevel=2)
    return dataset


def load_sweep(path: str | os.PathLike[str]) -> "xarray.Dataset":
    """Open the results in a sweep's folder."""
    from bitjoule.studies import results

    return results.read(path)
