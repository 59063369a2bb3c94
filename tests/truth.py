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


def power_value(one, power):
    """For a problem without a sample axis, at powers (…, L)."""
    links = range(one.users)
    rates = (
        np.stack(
            [
                one.bandwidth
                * np.log1p(
                    one.gains[i, i]
                    * power[..., i]
                    / (one.noise[i] + sum(one.gains[i, j] * power[..., j] for j in links if j != i))
                )
                for i in links
            ],
            -1,
        )
        * one.weights
        / np.log(2)
    )
    drawn = one.mu * power + one.p_circuit
    if one.objective == "wmee":
        return (rates / drawn)[..., one.weights > 0].min(-1)
    return {"sum-rate": rates, "wsee": rates / drawn, "gee": rates / drawn.sum(-1, keepdims=True)}[
        one.objective
    ].sum(-1)
