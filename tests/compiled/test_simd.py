"""Every vector operation against NumPy, in both precisions."""

import numpy as np
import pytest

from bitjoule.compiled import simd
from bitjoule.compiled.jit import entry
from bitjoule.compiled.simd import load, store
from bitjoule.compiled.vectors import mix, phasor

both_precisions = pytest.mark.parametrize(
    ("dtype", "tol"), [(np.float32, 1e-5), (np.float64, 1e-13)]
)


def draw(dtype, *shape):
    return np.random.default_rng(len(shape)).uniform(-2, 2, shape).astype(dtype)


def as_complex(planar):
    return planar[:, 0].astype(float) + 1j * planar[:, 1]


@entry
def _elementwise(planar, real, out):
    for i in range(0, real.shape[1], simd.lanes(real)):
        z, w = load(planar, (0, i)), load(planar, (1, i))
        x, y = load(real, (0, i)), load(real, (1, i))
        store(out, (0, i), z * w - x)
        store(out, (1, i), x - z + (2 - 1j) * y)
        store(out, (2, i), 3 - z / y * 0.5j)
        store(out, (3, i), simd.fma(z, simd.conj(w), simd.join(x, y)))
        store(out, (4, i), simd.fma(x, 1.5, w) + simd.zeros(planar))
        store(out, (5, i), simd.sqrt(simd.abs2(z)) + simd.abs2(x))
        store(out, (6, i), simd.nearest(x * 4) + simd.real(w))
        store(out, (7, i), 1 / x)


@both_precisions
def test_elementwise_operations(dtype, tol):
    planar, real, out = draw(dtype, 2, 2, 16), draw(dtype, 2, 16), np.ones((8, 2, 16), dtype)
    _elementwise(planar, real, out)
    (z, w), (x, y) = as_complex(planar), real
    expected = [
        z * w - x,
        x - z + (2 - 1j) * y,
        3 - z / y * 0.5j,
        z * w.conj() + x + 1j * y,
        1.5 * x + w,
        abs(z) + x**2,
        np.rint(4 * x) + w.real,
        1 / x,
    ]
    assert as_complex(out) == pytest.approx(np.array(expected), rel=tol, abs=tol)


@entry
def _reduce(planar, real, four, spread):
    a, b = load(planar, (0, 0)), load(planar, (1, 0))
    store(four, (0, 0), simd.totals(a, b, load(planar, (2, 0)), load(planar, (3, 0))))
    store(spread, (0, 0), simd.everywhere(a))
    return simd.lanes(real), simd.total(b), simd.total(load(real, 1))


@both_precisions
def test_sums_over_the_lanes(dtype, tol):
    width = simd.PAD if dtype == np.float32 else simd.DOUBLES
    planar, real = draw(dtype, 4, 2, width), draw(dtype, 32)
    four, spread = np.zeros((1, 2, 4)), np.zeros((1, 2, width), dtype)
    sums = as_complex(planar).sum(1)
    expected = width, sums[1], real[1 : width + 1].sum()
    assert _reduce(planar, real, four, spread) == pytest.approx(expected, abs=tol)
    assert as_complex(four)[0] == pytest.approx(sums, abs=tol)
    assert as_complex(spread)[0] == pytest.approx(np.full(width, sums[0]), abs=tol)


@entry
def _pick_lanes(planar, weights, out):
    store(out, (0, 0), mix(planar, 1, 0, load(weights, (0, 0))))
    store(out, (1, 0), simd.one_at(planar, 2) + simd.one_at(planar, -1) + simd.one_at(planar, 99))


@both_precisions
def test_single_lanes(dtype, tol):
    width = simd.PAD if dtype == np.float32 else simd.DOUBLES
    planar, weights = draw(dtype, 5, 2, width), draw(float, 1, 2, 4)
    out = np.ones((2, 2, width), dtype)
    _pick_lanes(planar, weights, out)
    expected = as_complex(weights)[0] @ as_complex(planar)[1:], np.arange(width) == 2
    assert as_complex(out) == pytest.approx(np.array(expected), abs=tol)


@entry
def _phasors(angles, out):
    for i in range(0, len(angles), simd.lanes(angles)):
        store(out, (0, i), phasor(load(angles, i)))


@pytest.mark.parametrize(("dtype", "tol"), [(np.float32, 1e-5), (np.float64, 1e-11)])
def test_phasors_over_several_turns(dtype, tol):
    angles, out = np.linspace(-20, 20, 800, dtype=dtype), np.empty((1, 2, 800), dtype)
    _phasors(angles, out)
    assert as_complex(out)[0] == pytest.approx(np.exp(1j * angles.astype(float)), abs=tol)


def test_padding():
    lengths = 0, 1, simd.PAD, simd.PAD + 1
    assert [simd.padded(length) / simd.PAD for length in lengths] == [0, 1, 1, 2]
    assert simd.padded(9, 4) == 12
