"""Random draws in which sample i depends on the seed and on i alone."""

import zlib
from collections.abc import Callable

import numpy as np

from bitjoule.fields import Array, whole_number

_BLOCK_ENTRIES = 2**13


def generator(seed: int, purpose: str, *path: int) -> np.random.Generator:
    return np.random.default_rng(
        [whole_number("seed", seed, 0), zlib.crc32(purpose.encode()), *path]
    )


def draw_samples(
    draw: Callable[[np.random.Generator, int], tuple[Array, ...]],
    seed: int,
    purpose: str,
    samples: range,
    entries: int,
) -> tuple[Array, ...]:
    """Call `draw(rng, count)` on fixed blocks of samples, of `entries` numbers each."""
    block = max(1, _BLOCK_ENTRIES // max(entries, 16))
    drawn: list[Array] = []
    for start in range(samples.start - samples.start % block, samples.stop, block):
        parts = draw(generator(seed, purpose, start // block), block)
        drawn = drawn or [np.empty((len(samples), *part.shape[1:]), part.dtype) for part in parts]
        low, high = max(start, samples.start), min(start + block, samples.stop)
        for whole, part in zip(drawn, parts, strict=True):
            whole[low - samples.start : high - samples.start] = part[low - start : high - start]
    return tuple(drawn)


def sample_range(samples: int | None, first: int) -> range:
    first = whole_number("first", first, 0)
    return range(first, first + (1 if samples is None else whole_number("samples", samples, 1)))


def complex_normal(rng: np.random.Generator, *shape: int) -> Array:
    """Draws from CN(0, 1)."""
    return rng.standard_normal((*shape, 2)).view(np.complex128)[..., 0] * np.sqrt(0.5)


def shuffled_batches(rng: np.random.Generator, count: int, size: int) -> Array:
    """An epoch's sample numbers, in rows. The last row is filled up from the first."""
    size = min(size, count)
    return np.resize(rng.permutation(count), (-(-count // size), size))
