"""The models written out term by term, sharing nothing with the package."""

import numpy as np


def gaussian(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def channels(seed, samples, users, elements, antennas):
    rng, lead = np.random.default_rng(seed), (samples,) if samples else ()
    fields = {"direct": gaussian(rng, *lead, users, antennas)}
    if elements:
        fields |= {
            "bs_ris": gaussian(rng, *lead, elements, antennas),
            "ris_user": gaussian(rng, *lead, users, elements),
        }
    return fields


def downlink_rates(channel, precoder, noise):
    users = range(len(channel))
    heard = np.abs(channel @ precoder) ** 2
    return np.array(
        [
            np.log1p(heard[k, k] / (noise[k] + sum(heard[k, i] for i in users if i != k)))
            for k in users
        ]
    ) / np.log(2)


def ris_rates(one, precoder, coefficients):
    """For a problem without a sample axis."""
    channel = one.direct.astype(complex)
    if one.bs_ris is not None:
        channel = channel + one.ris_user @ np.diag(coefficients) @ one.bs_ris
    return downlink_rates(channel, precoder, one.noise)


def _power_rate(one, sinr):
    gap = 1 if one.snr_gap is None else one.snr_gap
    share = 1 if one.pre_log is None else one.pre_log
    return share * (1 if one.per_hertz else one.bandwidth) * np.log1p(sinr / gap) / np.log(2)


def power_rates(one, power):
    """For a problem without a sample axis, at powers (…, L)."""
    links = range(one.users)
    leak = np.zeros(one.users) if one.self_interference is None else one.self_interference
    sinrs = []
    for i in links:
        others = sum(one.gains[i, j] * power[..., j] for j in links if j != i)
        unwanted = one.noise[i] + leak[i] * power[..., i] + others
        sinrs.append(one.gains[i, i] * power[..., i] / unwanted)
    return _power_rate(one, np.stack(sinrs, -1))


def power_value(one, power):
    rates, counted = power_rates(one, power), one.weights > 0
    earned, drawn = one.weights * rates, one.mu * power + one.p_circuit
    return {
        "sum-rate": lambda: earned.sum(-1),
        "wsee": lambda: (earned / drawn).sum(-1),
        "gee": lambda: earned.sum(-1) / drawn.sum(-1),
        "wmee": lambda: (earned / drawn)[..., counted].min(-1),
        "max-min": lambda: earned[..., counted].min(-1),
        "proportional-fair": lambda: (rates ** (one.weights / one.weights.sum())).prod(-1),
        "least-power": lambda: power.sum(-1),
    }[one.objective]()


def power_floors(one):
    """In the unit of the rates."""
    if one.min_sinr is not None:
        return _power_rate(one, one.min_sinr)
    if one.min_rate is None:
        return np.zeros(one.users)
    per_second = one.min_rate * (one.bandwidth if one.min_rate_unit == "bit/s/Hz" else 1)
    return per_second / (one.bandwidth if one.per_hertz else 1)


def power_feasible(one, power, slack=0.0):
    budget = np.inf if one.p_total is None else one.p_total
    within = ((power >= 0) & (power <= one.p_max * (1 + slack))).all(-1)
    within &= power.sum(-1) <= budget * (1 + slack)
    return within & (power_rates(one, power) >= power_floors(one) * (1 - slack)).all(-1)
