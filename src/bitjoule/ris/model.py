"""The link model, written once for NumPy, JAX and Numba."""

from typing import Any, NamedTuple


class Links(NamedTuple):
    """Channels scaled to a power budget of 1 and noise of 1. Each leads with 1 or S samples."""

    incident: Any  # (N, M, 1), or (N, M, K) for a cascade
    reflected: Any  # (K, N); ones for a cascade, but for the scaling
    direct: Any  # (K, M)
    weights: Any  # (K,)


def channel(incident: Any, reflected: Any, direct: Any, coefficients: Any) -> Any:
    """C = direct + ris_user · diag(coefficients) · bs_ris, of shape (…, K, M)."""
    paths = reflected * coefficients[..., None, :]
    if incident.shape[-1] == 1:
        return direct + paths @ incident[..., 0]
    return direct + (paths[..., None, :] @ incident.swapaxes(-1, -2).swapaxes(-2, -3))[..., 0, :]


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
