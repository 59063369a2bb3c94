"""The phases for a fixed precoder. Importing this loads CVXPY.

With v = (φ, 1), user k hears stream i as paths[k, i] · v. So each SINR target is linear in
V = v vᴴ, and dropping V's rank leaves a semidefinite program.
"""

import cvxpy as cp
import numpy as np

from bitjoule.core.seeds import complex_normal
from bitjoule.fields import Array
from bitjoule.ris.model import squared

_ACCURACY = 1e-4  # the draws need no more, and each is scored exactly
_SCS_INTERRUPTED = -5


def relax(paths: Array, sinr: Array, now: Array, evenly: bool) -> Array | None:
    """The V with the most to spare over these SINRs, which v = `now` meets. None if SCS fails.

    User k has |paths[k, k]·v|² − sinr_k·(1 + Σ_{i≠k} |paths[k, i]·v|²) to spare. This maximises
    the sum of those or, `evenly`, the least share of its signal that any user has to spare.
    """
    signs = np.where(np.eye(len(sinr)), 1, -sinr[:, None])
    signals = squared(np.einsum("kkn,n->k", paths, now))
    forms = (paths * (signs / signals[:, None])[..., None]).swapaxes(1, 2) @ paths.conj()
    matrix = cp.Variable((len(now), len(now)), hermitian=True)
    spare = cp.real(forms.reshape(len(sinr), -1) @ cp.vec(matrix, order="C")) - sinr / signals
    conditions = [matrix >> 0, cp.real(cp.diag(matrix)) == 1]
    if evenly:
        program = cp.Problem(cp.Maximize(cp.min(spare)), conditions)
    else:
        program = cp.Problem(
            cp.Maximize(signals / signals.sum() @ spare), [*conditions, spare >= 0]
        )
    # `solve` would warn of inaccuracy, and would report a Ctrl-C that SCS caught as a failure.
    options = {"eps": _ACCURACY}
    data, chain, inverse = program.get_problem_data(cp.SCS, solver_opts=options)
    raw = chain.solve_via_data(program, data, solver_opts=options)
    if raw["info"]["status_val"] == _SCS_INTERRUPTED:
        raise KeyboardInterrupt
    solution = chain.invert(raw, inverse)
    return (
        solution.primal_vars[matrix.id] if solution.status in cp.settings.SOLUTION_PRESENT else None
    )


def randomise(matrix: Array, rng: np.random.Generator, draws: int) -> Array:
    """(1 + draws, N): the phases of V's main eigenvector, and of draws from CN(0, V)."""
    values, vectors = np.linalg.eigh(matrix)
    drawn = complex_normal(rng, draws, len(values)) * np.sqrt(values.clip(0)) @ vectors.T
    angles = np.angle(np.vstack([vectors[:, -1], drawn]))
    return angles[:, :-1] - angles[:, -1:]


def margins(paths: Array, sinr: Array, candidates: Array) -> Array:
    """For each row v of `candidates`, the least ratio of a user's SINR to its target."""
    least = np.full(len(candidates), np.inf)
    for k, (path, target) in enumerate(zip(paths, sinr, strict=True)):
        received = squared(path @ candidates.T)
        unwanted = 1 + np.delete(received, k, 0).sum(0)
        least = np.minimum(least, received[k] / (unwanted * target))
    return least
