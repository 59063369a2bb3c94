"""The default method under channel error.

Errors turn beams into interference, so the best design often serves fewer users than the
estimates suggest. Designs for several numbers of users are each improved on sampled errors, and
fresh draws choose among them and the design that trusts the estimates.
"""

import numpy as np

from bitjoule.compiled.control import new_control
from bitjoule.compiled.lbfgs import new_lbfgs
from bitjoule.compiled.simd import padded
from bitjoule.core.method import Answer, Run, Status
from bitjoule.ris.design import Design
from bitjoule.ris.kernels.paths import new_paths
from bitjoule.ris.links.estimated import channel_errors
from bitjoule.ris.links.uncertainty import noise_draws
from bitjoule.ris.methods.dual.annealing import new_states
from bitjoule.ris.methods.dual.effort import Effort
from bitjoule.ris.methods.dual.elements import passive
from bitjoule.ris.methods.dual.robust import Designs, improving, new_sampled
from bitjoule.ris.methods.dual.search import search
from bitjoule.ris.methods.dual.stages import discrete
from bitjoule.ris.methods.dual.utilities.ratio import costs
from bitjoule.ris.problem import Problem


def hedge(problem: Problem, run: Run, effort: Effort) -> Answer:
    quiet, streams = run._replace(history=False), min(problem.users, problem.antennas)
    trusting = search(problem, quiet, effort)
    fewer = sorted(
        {
            cap
            for cap in (1, 2, 3, streams // 4, streams // 2, 3 * streams // 4)
            if 0 < cap < streams
        }
    )
    brief = effort._replace(starts=max(effort.starts // 2, 4), tol=1e-3)
    origins = [search(problem, quiet._replace(start=None), brief, cap) for cap in fewer]
    if run.start is not None:
        origins.append(Answer((run.start[0], problem.snap(run.start[1]))))
    candidates = [
        trusting,
        *(_improved(problem, run, each, effort.steps, effort.tol) for each in [trusting, *origins]),
    ]
    # Not the draws that `solve` scores with, or choosing the best would bias the reported value.
    values = np.array(
        [
            problem.goal.value(Design(problem, np, *each.variables, draws=512, seed=run.seed + 1))
            for each in candidates
        ]
    )
    chosen = values.argmax(0), np.arange(len(problem))
    variables = tuple(
        np.array([each.variables[i] for each in candidates])[chosen] for i in range(2)
    )
    return Answer(
        variables, np.array([each.status for each in candidates])[chosen], history=values.T
    )


def _improved(problem: Problem, run: Run, origin: Answer, steps: int, tol: float) -> Answer:
    count, elements, antennas = len(problem), problem.elements, problem.antennas
    # Enough that a beam cannot dodge them all, and whole vectors on every processor.
    draws = padded(min(max(256, 8 * antennas), 1024), 16)
    precoder, phases = origin.variables
    errors = channel_errors(problem, problem.coefficients(phases))
    links = problem.links()
    size = np.sqrt(np.maximum((np.abs(errors.incident) ** 2).sum((1, 2)), 1e-300))[:, None]
    blocks = []
    for z in noise_draws(run.seed, "design", draws, elements + antennas, draws):
        through = errors.incident.swapaxes(1, 2) @ z.T[:elements] / size[..., None]
        blocks.append(np.concatenate([through, np.broadcast_to(z.T[elements:], through.shape)], 1))
    strength = (
        (np.abs(errors.reflected) ** 2 + errors.user[..., None]) * errors.amplitude[:, None] ** 2
    ).sum(-1)
    spread = np.stack(
        [np.sqrt(errors.user) * size, np.sqrt(errors.bs_ris[:, None] * strength + errors.white)], 1
    )
    root = np.sqrt(problem.stacked("power"))[:, None, None]
    designs = Designs(
        costs(problem),
        np.ascontiguousarray(spread * problem.gain().swapaxes(1, 2)),
        np.ascontiguousarray(np.concatenate(blocks, 2)),
        np.divide(precoder, np.maximum(root, 1e-150), dtype=complex, order="C"),
        np.array(phases, order="C"),
        np.ones(count, bool),
    )
    paths = new_paths(problem.users, elements, antennas, links.incident.shape[1])
    is_discrete = problem.hardware.is_discrete and elements > 0
    sampled, length = new_sampled(
        paths, passive.new(problem, float).law, antennas, draws, is_discrete, np.float32
    )
    states = (
        discrete.new(problem) if is_discrete else new_states(np.zeros(0), np.zeros(0, complex), 0)
    )
    improving(is_discrete)(
        sampled,
        new_lbfgs(length, float),
        new_control(run.stop, count, 0),
        states,
        np.zeros(1, np.uint64),
        links,
        designs,
        steps,
        tol,
    )
    status = np.where(designs.converged, Status.CONVERGED, Status.BUDGET)
    return Answer((designs.precoder * root, problem.snap(designs.phases)), status)
