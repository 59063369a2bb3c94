"""What the BF-Net adjusts, and the design that follows. The variants differ only here."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp

from bitjoule.core.design import Tensor
from bitjoule.general.algebra import inverse
from bitjoule.ris.design import Design
from bitjoule.ris.fitting import within_budgets
from bitjoule.ris.methods.general.beams import white_rows
from bitjoule.ris.methods.learning import as_complex, unit
from bitjoule.ris.model import serve_alone
from bitjoule.ris.problem import Problem


def _as_rows(matrix: Tensor) -> Tensor:
    rows = jnp.nan_to_num(jnp.concatenate([matrix.real, matrix.imag], -1))
    rows = rows.reshape(-1, rows.shape[-1])
    return (rows / (jnp.abs(rows).max() + 1e-200)).astype(jnp.float32)


def _most(problem: Problem) -> Tensor:
    return problem.unit_power(jnp)[0] * problem.headroom()


def _surface(problem: Problem, free: Tensor) -> tuple[Design, Tensor]:
    """A design that still lacks its precoder, and a row (F, K·D, M) of the channel for each stream,
    for noise of 1 and the most power that can be sent."""
    design = problem.relaxed_design(jnp, None, problem.hardware.setting(jnp, problem, free[None]))
    rows = white_rows(design)[0, :, :, : problem.shape.streams] * jnp.sqrt(_most(problem))
    return design, rows.reshape(len(rows), -1, problem.antennas)


def _adjoint(matrices: Tensor) -> Tensor:
    return matrices.conj().swapaxes(-1, -2)


@dataclass(frozen=True)
class Whole:
    """GMLB: the precoder itself, a row of 2K reals for each antenna, at the paper's power."""

    power: float

    def start(self, problem: Problem, phases: Tensor) -> tuple[Tensor, Tensor]:
        """Regularised zero forcing at the random phases, as for the classical baselines."""
        c = _surface(problem, phases)[1].astype(jnp.complex128)
        gram, (carriers, streams) = c @ _adjoint(c), c.shape[:2]
        regular = gram + (carriers * streams + 1e-12 * jnp.abs(gram).max()) * jnp.eye(streams)
        return self.regulate(_as_rows(_adjoint(c) @ inverse(jnp, regular))), phases

    def regulate(self, x: Tensor) -> Tensor:
        return math.sqrt(self.power) * unit(x)

    def answer(self, channel: Tensor, x: Tensor) -> Tensor:
        """Of length 1."""
        return as_complex(x) / math.sqrt(self.power)

    def design(
        self, problem: Problem, x: Tensor, phases: Tensor, share: Tensor = 1.0
    ) -> tuple[Design, Tensor]:
        """The design that spends this share of the budget, and the answer that stands for it."""
        design, channel = _surface(problem, phases)
        shape = problem.shape_of(problem.VARIABLES["precoder"])
        answer = self.answer(channel, x).reshape(shape) * share**0.5
        design = design.with_precoder(answer[None] * jnp.sqrt(_most(problem)))
        return design if problem.has_one_budget() else within_budgets(design), answer


class Compressed(Whole):
    """GMML: W ∝ Cᴴ X, with X of size K×K whatever the number of antennas."""

    def start(self, problem: Problem, phases: Tensor) -> tuple[Tensor, Tensor]:
        """Matched filtering."""
        carriers, users, _, streams, _ = problem.shape
        return self.regulate(_as_rows(jnp.tile(jnp.eye(users * streams), (carriers, 1)))), phases

    def answer(self, channel: Tensor, x: Tensor) -> Tensor:
        return unit(_adjoint(channel) @ as_complex(x).reshape(len(channel), channel.shape[1], -1))


class Reduced(Whole):
    """Ours: the dual uplink's amplitudes u, from which the best precoder follows."""

    def start(self, problem: Problem, phases: Tensor) -> tuple[Tensor, Tensor]:
        """Favour the users who could gain most, and turn the surface loosely toward the first."""
        users = jnp.arange(problem.users)
        turned, gains = jax.vmap(lambda user: _serve_alone(problem, phases, user))(users)
        promise = problem.weights * jnp.log1p(gains * problem.unit_power(jnp) / problem.noise)
        streams = min(problem.users, problem.antennas) if problem.picks_users() else problem.users
        u = jnp.where(promise >= jnp.sort(promise)[-streams], 1, 0.02)
        phases = turned[promise.argmax()] + (phases - math.pi) * 0.3
        return u[None].astype(jnp.float32), phases.astype(jnp.float32)

    def regulate(self, x: Tensor) -> Tensor:
        return x

    def design(
        self, problem: Problem, x: Tensor, phases: Tensor, share: Tensor = 1.0
    ) -> tuple[Design, Tensor]:
        design, channel = _surface(problem, phases)
        amplitudes = unit(x[0]) * share**0.5
        # Double precision, since I + B Bᴴ loses the identity in single from about 50 dB.
        b = (amplitudes[:, None] * channel[0]).astype(jnp.complex128)
        errors = inverse(jnp, jnp.eye(len(b)) + b @ b.conj().T).diagonal().real
        design.rates, design.spent = -jnp.log2(errors)[None], (share * _most(problem))[None]
        return design, amplitudes


@dataclass(frozen=True)
class Throttled:
    """A form with one more row, which sets the share of the budget that is spent."""

    form: Whole

    def start(self, problem: Problem, phases: Tensor) -> tuple[Tensor, Tensor]:
        x, phases = self.form.start(problem, phases)
        return jnp.concatenate([x, jnp.zeros_like(x[:1])]), phases

    def regulate(self, x: Tensor) -> Tensor:
        return jnp.concatenate([self.form.regulate(x[:-1]), x[-1:]])

    def design(self, problem: Problem, x: Tensor, phases: Tensor) -> tuple[Design, Tensor]:
        return self.form.design(
            problem, x[:-1], phases, jax.nn.sigmoid(1 - math.log(problem.headroom()) + x[-1].mean())
        )


def _serve_alone(problem: Problem, phases: Tensor, user: Tensor) -> tuple[Tensor, Tensor]:
    incident, reflected = (jnp.asarray(part[0]) for part in problem.link.paths(problem))
    paths = reflected[user, :, None] * incident[user % len(incident)]
    return serve_alone(jnp, paths, problem.direct[user], phases)
