"""The phases for a fixed precoder. Importing this loads CVXPY.

With v = (φ, 1), user k hears stream i as paths[k, i] · v. So each SINR target is linear in
V = v vᴴ, and dropping V's rank leaves a semidefinite program.
"""

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solution import Solution

from bitjoule.core.seeds import complex_normal
from bitjoule.fields import Array
from bitjoule.ris.model import squared

_SETTINGS = {"eps": 1e-4, "max_iters": 25_000}  # the draws need no more, as each is scored exactly
_LEEWAY = 1e-4  # of a user's signal; else the last rounds' programs have no interior
_SCS_INTERRUPTED = -5


def _solve(program: cp.Problem) -> Solution:
    """`program.solve` would warn of inaccuracy, and report a Ctrl-C in SCS as a failure."""
    data, chain, inverse = program.get_problem_data(cp.SCS, solver_opts=dict(_SETTINGS))
    raw = chain.solve_via_data(program, data, solver_opts=dict(_SETTINGS))
    if raw["info"]["status_val"] == _SCS_INTERRUPTED:
        raise KeyboardInterrupt
    return chain.invert(raw, inverse)


def _powers(paths: Array, shares: Array, matrix: cp.Variable) -> cp.Expression:
    """Σ_i shares[k, i] · |paths[k, i] · v|² for each k, where `matrix` stands for v vᴴ."""
    forms = (paths * shares[..., None]).swapaxes(1, 2) @ paths.conj()
    return cp.real(forms.reshape(len(forms), -1) @ cp.vec(matrix, order="C"))


def _balancing(paths: Array, shares: Array) -> Array:
    """A basis that shrinks the directions which interfere. High targets weigh those so heavily
    that no solver could resolve the rest."""
    interfering = (paths * np.sqrt(np.maximum(-shares, 0))[..., None]).reshape(-1, paths.shape[-1])
    values, vectors = np.linalg.eigh(interfering.conj().T @ interfering)
    return vectors / np.sqrt(1 + values.clip(0))


def relax(paths: Array, sinr: Array, now: Array, evenly: bool) -> tuple[Array, bool]:
    """The V with the most to spare over the SINRs that v = `now` meets, and whether it was found.

    User k has |paths[k, k]·v|² − sinr_k·(1 + Σ_{i≠k} |paths[k, i]·v|²) to spare. This maximises
    the sum of those or, `evenly`, the least share of its signal that any user has to spare.
    """
    signals = squared(np.einsum("kkn,n->k", paths, now))
    shares = np.where(np.eye(len(sinr)), 1, -sinr[:, None]) / signals[:, None]
    basis = _balancing(paths, shares)
    matrix = cp.Variable((len(now), len(now)), hermitian=True)  # V = basis · matrix · basisᴴ
    spare = _powers(paths @ basis, shares, matrix) - sinr / signals
    conditions = [matrix >> 0, _powers(basis[:, None], np.ones((len(now), 1)), matrix) == 1]
    if evenly:
        program = cp.Problem(cp.Maximize(cp.min(spare)), conditions)
    else:
        program = cp.Problem(
            cp.Maximize(signals / signals.sum() @ spare), [*conditions, spare >= -_LEEWAY]
        )
    solution = _solve(program)
    if solution.status not in cp.settings.SOLUTION_PRESENT:
        return np.outer(now, now.conj()), False
    found = basis @ solution.primal_vars[matrix.id] @ basis.conj().T
    return found, solution.status == cp.OPTIMAL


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
