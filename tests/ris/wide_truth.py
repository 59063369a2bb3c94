"""The wider models, one sample at a time and in loops, from the manual's formulas alone."""

import numpy as np
from scipy.linalg import block_diag


def surface_matrix(one, coefficients, user):
    if one.surface == "star":
        return np.diag(coefficients[int(one.sides[user])])
    return block_diag(*coefficients) if coefficients.ndim == 3 else np.diag(coefficients)


def arranged(one, precoder):
    """The links and the precoder, with every optional axis."""
    F, K, R = one.carriers or 1, one.users, one.user_antennas or 1
    M, N = one.antennas, one.elements
    hops = (one.bs_ris, one.ris_user) if N else np.zeros((2, 0))
    links = hops[0].reshape(F, N, M), hops[1].reshape(F, K, R, N)
    return *links, one.direct.reshape(F, K, R, M), precoder.reshape(F, M, K, -1)


def rates(one, precoder, coefficients):
    G, H, direct, W = arranged(one, precoder)
    found = np.zeros(H.shape[:2])
    for f, k in np.ndindex(*found.shape):
        through = H[f, k] @ surface_matrix(one, coefficients, k)
        heard = [(direct[f, k] + through @ G[f]) @ W[f, :, i] for i in range(one.users)]
        noise = np.broadcast_to(one.noise, one.users)[k] * np.eye(len(through))
        noise = noise + (one.surface_noise or 0) * through @ through.conj().T
        total = noise + sum(each @ each.conj().T for each in heard)
        unwanted = total - heard[k] @ heard[k].conj().T
        found[f, k] = np.log2(np.linalg.det(total).real / np.linalg.det(unwanted).real)
    return found.mean(0)


def surface_output(one, precoder, coefficients):
    if one.surface != "active":
        return 0.0
    G, _, _, W = arranged(one, precoder)
    incident = (abs(np.einsum("fnm,fmkd->fnkd", G, W)) ** 2).sum((2, 3)) + one.surface_noise
    return (incident * abs(coefficients) ** 2).sum()


def value(one, precoder, coefficients):
    each, weights = rates(one, precoder, coefficients), np.broadcast_to(one.weights, one.users)
    spent = (abs(precoder) ** 2).sum() + surface_output(one, precoder, coefficients)
    if one.objective == "energy-efficiency":
        return weights @ each / (one.mu * spent + one.p_circuit + one.elements * one.p_element)
    return {
        "sum-rate": weights @ each,
        "max-min": (weights * each).min(),
        "proportional-fair": np.prod(each ** (weights / weights.sum())),
        "least-power": spent,
    }[one.objective]


def check_limits(one, precoder, coefficients):
    each_antenna = (abs(arranged(one, precoder)[3]) ** 2).sum((0, 2, 3))
    for used, limit in [
        (each_antenna.sum(), one.power),
        (each_antenna, one.antenna_power),
        (each_antenna.reshape(one.stations or 1, -1).sum(1), one.station_power),
        (surface_output(one, precoder, coefficients), one.surface_power),
        (abs(coefficients) ** 2, one.max_gain),
    ]:
        assert limit is None or np.all(used <= limit * (1 + 1e-6))
    if one.surface == "star":
        assert np.allclose((abs(coefficients) ** 2).sum(0), 1)
        product = coefficients[0] * coefficients[1].conj()
        assert np.allclose(
            {"split": 0, "coupled": product.real, "switch": product}[one.star_mode], 0
        )
    if one.surface == "beyond-diagonal":
        for block in coefficients:
            assert np.allclose(block @ block.conj().T, np.eye(len(block)))
            assert not one.reciprocal or np.allclose(block, block.T)
    if one.phase_bits:
        assert np.allclose(np.exp(1j * np.angle(coefficients)) ** 2**one.phase_bits, 1)
