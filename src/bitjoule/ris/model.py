"""The link model, written once for NumPy, JAX and Numba."""

from typing import Any, NamedTuple


class Shape(NamedTuple):
    """With every axis present. A *row* is one antenna of one user on one carrier, in that order."""

    carriers: int
    users: int
    user_antennas: int
    streams: int  # of each user
    antennas: int

    @property
    def rows(self) -> int:
        return self.carriers * self.users * self.user_antennas


class Links(NamedTuple):
    """Channels scaled to a power budget of 1 and noise of 1. Each leads with 1 or S samples."""

    incident: Any  # (P, N, M): a matrix for each carrier or, in a cascade, for each row
    reflected: Any  # (rows, N); ones for a cascade, but for the scaling
    direct: Any  # (rows, M)
    weights: Any  # (K,)


def channel(incident: Any, through: Any, direct: Any) -> Any:
    """C = direct + through · bs_ris, of shape (…, rows, M), where through = ris_user · Φ."""
    *samples, rows, elements = through.shape
    paths = incident.shape[-3]
    product = through.reshape(*samples, paths, rows // paths, elements) @ incident
    return direct + product.reshape(*product.shape[:-3], rows, -1)


def squared(amplitudes: Any) -> Any:
    return (amplitudes * amplitudes.conj()).real


def sinr(received: Any, noise: Any, others: Any) -> Any:
    """From received[…, k, i], user k's power of stream i. `others` is 1 − identity.

    Interference is summed directly: total minus signal would lose it at high SNR.
    """
    return received.diagonal(0, -2, -1) / (noise + (received * others).sum(-1))


def transmit_power(xp: Any, precoder: Any) -> Any:
    """‖W‖² of each sample."""
    flat = xp.asarray(precoder.reshape(len(precoder), -1), complex)
    return xp.vecdot(flat, flat).real


def amplitude(lift: Any, floor: Any, steepness: Any) -> Any:
    """A lossy element's β (Abeywickrama et al. 2020), where lift = (sin(θ − offset) + 1) / 2."""
    return (1 - floor) * lift**steepness + floor


def serve_alone(xp: Any, paths: Any, direct: Any, phases: Any) -> tuple[Any, Any]:
    """From `phases`, ones that nearly maximise the gain of the row direct + exp(jθ) · paths (N, M),
    by matching them to its beam in turn; and that gain."""
    heard = direct + xp.exp(1j * phases) @ paths
    for _ in range(4):
        phases = -xp.angle(paths @ heard.conj())
        heard = direct + xp.exp(1j * phases) @ paths
    return phases, squared(heard).sum()
