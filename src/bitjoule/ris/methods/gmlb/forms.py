"""What the BF-Net adjusts, and the rate that follows. The variants differ only here."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from bitjoule.ris import model
from bitjoule.ris.model import Links
from bitjoule.ris.problem import Problem
from bitjoule.shapes import off_diagonal


def single_precision(problem: Problem, count: int) -> Links:
    """The links of `count` samples, the last repeated if need be, with `incident` near 1."""
    incident, reflected, direct, weights = problem.links()
    scale = np.sqrt((np.abs(incident) ** 2).sum((1, 2, 3)) / max(incident[0].size, 1)) + 1e-150
    parts = incident / scale[:, None, None, None], reflected * scale[:, None, None], direct, weights
    return Links(
        *(
            part[np.minimum(np.arange(count), len(part) - 1)].astype(
                np.complex64 if part.dtype == complex else np.float32
            )
            for part in parts
        )
    )


def channel(links: Links, phases: Any) -> Any:
    return model.channel(*links[:3], jnp.exp(1j * phases))


def as_complex(rows: Any) -> Any:
    """Rows of 2K reals as rows of K complex numbers."""
    real, imag = jnp.split(rows, 2, -1)
    return real + 1j * imag


def unit(x: Any) -> Any:
    return x / jnp.sqrt((x * x.conj()).real.sum() + 1e-30)


def downlink_rate(channel: Any, weights: Any, precoder: Any) -> Any:
    others = off_diagonal(len(weights)).astype(np.float32)
    return weights @ jnp.log1p(model.sinr(model.squared(channel @ precoder), 1.0, others))


def _as_rows(matrix: Any) -> Any:
    rows = jnp.nan_to_num(jnp.concatenate([matrix.real, matrix.imag], -1))
    return (rows / (jnp.abs(rows).max() + 1e-200)).astype(jnp.float32)


class Whole(NamedTuple):
    """GMLB: the precoder itself, a row of 2K reals for each antenna, at the paper's power."""

    power: float

    def start(self, links: Links, phases: Any) -> tuple[Any, Any]:
        """Regularised zero forcing at the random phases, as for the classical baselines."""
        c = channel(links, phases).astype(jnp.complex128)
        gram = c @ c.conj().T
        inverse = jnp.linalg.inv(gram + (len(c) + 1e-12 * jnp.trace(gram)) * jnp.eye(len(c)))
        return self.regulate(_as_rows(c.conj().T @ inverse)), phases

    def regulate(self, x: Any) -> Any:
        return math.sqrt(self.power) * unit(x)

    def answer(self, channel: Any, x: Any) -> Any:
        return as_complex(x) / math.sqrt(self.power)

    def rate(self, channel: Any, weights: Any, x: Any) -> Any:
        return downlink_rate(channel, weights, self.answer(channel, x))


class Compressed(Whole):
    """GMML: W ∝ Cᴴ X, with X of size K×K whatever the number of antennas."""

    def start(self, links: Links, phases: Any) -> tuple[Any, Any]:
        """Matched filtering."""
        return self.regulate(_as_rows(jnp.eye(len(links.weights)))), phases

    def answer(self, channel: Any, x: Any) -> Any:
        return unit(channel.conj().T @ as_complex(x))


class Reduced(Whole):
    """Ours: the dual uplink's amplitudes u, from which the best precoder follows."""

    def start(self, links: Links, phases: Any) -> tuple[Any, Any]:
        """Favour the users who could gain most, and turn the surface loosely toward the first."""
        turned, gains = jax.vmap(_serve_alone, (None, None, 0))(
            links, phases, jnp.arange(len(links.weights))
        )
        promise = links.weights * jnp.log1p(gains)
        u = jnp.where(promise >= jnp.sort(promise)[-min(links.direct.shape)], 1, 0.02)
        return u[None].astype(jnp.float32), turned[promise.argmax()] + (phases - math.pi) * 0.3

    def regulate(self, x: Any) -> Any:
        return x

    def answer(self, channel: Any, x: Any) -> Any:
        return unit(x[0])

    def rate(self, channel: Any, weights: Any, x: Any) -> Any:
        # Double precision, since I + B Bᴴ loses the identity in single from about 50 dB.
        b = (unit(x[0])[:, None] * channel).astype(jnp.complex128)
        error = jnp.linalg.inv(jnp.eye(len(b)) + b @ b.conj().T).diagonal().real
        return -weights @ jnp.log(error).astype(jnp.float32)


def _serve_alone(links: Links, phases: Any, user: Any) -> tuple[Any, Any]:
    """Phases that nearly maximise one user's gain, by matching them to its beam; and that gain."""
    paths = links.reflected[user, :, None] * links.incident[..., user % links.incident.shape[-1]]
    heard = links.direct[user] + jnp.exp(1j * phases) @ paths
    for _ in range(4):
        phases = -jnp.angle(paths @ unit(heard).conj())
        heard = links.direct[user] + jnp.exp(1j * phases) @ paths
    return phases, jnp.vdot(heard, heard).real
