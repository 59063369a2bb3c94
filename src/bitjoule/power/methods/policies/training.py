"""Training a policy, from the checks to the report."""

import logging
import os
import time
from typing import Any

import numpy as np

from bitjoule.core.method import Method
from bitjoule.core.solving import Progress, solve
from bitjoule.core.threads import core_count
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array
from bitjoule.power.loading import load, load_labels
from bitjoule.power.methods.baselines import BestLink, FullPower, OnOff, Selfish
from bitjoule.power.methods.certified import Global
from bitjoule.power.methods.policies.fitting import Course, Fit, Plan
from bitjoule.power.methods.policies.kinds import KINDS, Kind
from bitjoule.power.methods.policies.policy import Policy, check_honoured
from bitjoule.power.methods.policies.report import Report
from bitjoule.power.methods.policies.samples import checked_labels, solver_for, split_by_channel
from bitjoule.power.problem import Problem

_WORTH_A_NOTICE = 60  # seconds


def train(
    kind: str,
    problem: Problem | str | os.PathLike[str],
    *,
    labels: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Policy:
    """Train a policy. See its `report` for how it did.

    Returns the network of the epoch that did best on held-out channels. So does Ctrl-C. Training
    that will take minutes says so at its start, on the "bitjoule" logger.

    Args:
        kind: "gnn", "ann", "ann-direct", "qnn", "qnn-direct" or "qnn-circuit".
        problem: Samples to learn from, or the path of a file. A data set's labels are used.
        labels: A `Result` of this very problem, by any method, or powers (S, L) that reach 90% of
            its optimum. Without any, the certified solver labels the samples.
        options: `epochs`, `batch` and `validation`. `layers` for "gnn" and "qnn-circuit", and
            `widths` for the others; `width` and `subsets` for "gnn". `eta`, `epsilon` and `rounds`
            for "qnn", and Adam's `rate` for the others. `floor` for "ann", and `jitter` for the
            kinds that need no labels.
    """
    from threadpoolctl import threadpool_limits

    if kind not in KINDS:
        raise unknown("kind of policy", kind, KINDS)
    configured = KINDS[kind].replace(**options)
    if isinstance(problem, str | os.PathLike):
        path, problem = problem, load(problem)
        labels = load_labels(path, problem) if labels is None else labels
    if not isinstance(problem, Problem):
        raise InputError(
            f"Cannot train on a {type(problem).__name__}. "
            "Give a power.Problem or the path of a file."
        )
    check_honoured(configured, problem)
    if labels is not None:
        labels = checked_labels(problem, labels)
    with threadpool_limits(1, "blas"):  # these products are too small to share out
        return _train(configured, problem, labels, seed, progress)


def _train(
    kind: Kind, problem: Problem, labels: Array | None, seed: int, progress: Progress | None
) -> Policy:
    started = time.perf_counter()
    seen, held = split_by_channel(problem, kind.validation, seed)
    plan = Plan.of(kind, problem, len(seen))
    controls = {title: Plan.of(each, problem, len(seen)) for title, each in kind.controls().items()}
    if not problem[seen].caps().any():
        raise InputError(
            "No link in the training samples can send. Check gains, p_max and weights."
        )
    plans = [plan, *controls.values()]
    _announce(plans, problem, to_label=kind.supervised and labels is None)
    course = Course(kind, problem, (seen, held), labels, progress)
    done, total = 0, sum(each.steps for each in plans)

    def stepped(steps: int) -> None:
        nonlocal done
        done += steps
        if progress:
            progress(done, total)

    fit = Fit(plan, course, seed)
    rivals: dict[str, Method] = {}
    interrupted = False
    try:
        fit.run(stepped)
        for title, each in controls.items():
            control = Fit(each, course, seed)
            control.run(stepped)
            rivals[title] = control.best
    except KeyboardInterrupt:
        interrupted = True
        if done < plan.steps:
            fit.checkpoint()
    contenders = {kind.name: fit.best, **rivals, "untrained": fit.untrained}
    means, history = _means(course, contenders, interrupted), fit.history()
    report = Report(
        history,
        means,
        fit.learner.cost_name,
        problem.unit,
        len(seen),
        len(course.held.problem),
        int(history["validation_share"].argmax()),
        time.perf_counter() - started,
        interrupted,
    )
    return fit.best.replace(report=report.with_resources(fit.best.resources))


def _announce(plans: list[Plan], problem: Problem, to_label: bool) -> None:
    seconds = sum(plan.steps * plan.step_seconds for plan in plans)
    if to_label:
        seconds += len(problem) * solver_for(problem).seconds(problem) / core_count()
    if seconds < _WORTH_A_NOTICE:
        return
    minutes = max(2, round(seconds / 60))
    logging.getLogger("bitjoule").info(
        "Training %s on %d links will take roughly %s. Fewer samples or epochs shorten it.",
        plans[0].kind.name,
        problem.users,
        f"{minutes} minutes" if minutes < 120 else f"{round(minutes / 60):,} hours",
    )


def _means(course: Course, policies: dict[str, Method], interrupted: bool) -> dict[str, float]:
    """On held-out channels: the reference, any labels, the policies and the simple baselines."""
    problem = course.held.problem
    baselines = [Selfish(), BestLink(), FullPower()]
    if not interrupted:  # it may have to compile
        baselines.insert(0, OnOff())
    contenders = policies | {each.name: each for each in baselines if not each.ignores(problem)}
    values = {"labels": course.labelled_value} if course.labels_given else {}
    values |= {name: solve(problem, each).value for name, each in contenders.items()}
    reference = "optimum" if isinstance(course.solver, Global) else "local optimum"
    values = {reference: np.max([course.optimum, *values.values()], axis=0)} | values
    return {name: float(each.mean()) for name, each in values.items()}
