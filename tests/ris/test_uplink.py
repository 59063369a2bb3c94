"""Both ways to the uplink's filters, against a singular value decomposition."""

import numpy as np
import pytest

from bitjoule.compiled.jit import entry
from bitjoule.core.seeds import complex_normal
from bitjoule.ris.kernels.uplink import AMPLITUDE, EXACT, RATE, new_uplink, set_rates


@entry
def _set_rates(uplink, count, loudest):
    set_rates(uplink, count, loudest)


@pytest.mark.parametrize("loudest", [EXACT, np.inf])
@pytest.mark.parametrize("snr", [1e-12, 1, 1e7])
@pytest.mark.parametrize(("count", "antennas"), [(1, 1), (3, 2), (4, 4), (6, 9), (8, 3), (11, 5)])
def test_filters_and_rates(count, antennas, snr, loudest):
    channel = complex_normal(np.random.default_rng(count), 12, antennas)
    uplink = new_uplink(12, antennas)
    uplink.channel[..., :antennas] = np.stack([channel.real, channel.imag], 1)
    uplink.table[AMPLITUDE] = np.sqrt(snr)
    _set_rates(uplink, 12, loudest)  # what more users leave behind must not matter
    _set_rates(uplink, count, loudest)
    left, values, right = np.linalg.svd(np.sqrt(snr) * channel[:count], full_matrices=False)
    filters = uplink.filters[:count, 0, :antennas] + 1j * uplink.filters[:count, 1, :antennas]
    expected = left * (values / (1 + values**2)) @ right
    rates = -np.log1p(-(abs(left) ** 2) @ (values**2 / (1 + values**2)))
    assert filters == pytest.approx(expected, abs=1e-6 * abs(expected).max())
    assert uplink.table[RATE, :count] == pytest.approx(rates, rel=1e-6, abs=0)
