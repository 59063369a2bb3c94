"""The learning methods on JAX's device. To compare, run it again with JAX_PLATFORMS=cpu."""

import jax

import bitjoule as bj
from benchmarks.timing import duration, header, row
from bitjoule.core.tables import with_prefix

COMMON = 512


def main():
    device = jax.devices()[0]
    problem = bj.ris.rician(samples=COMMON if device.platform == "cpu" else 10_000, seed=1)
    compared = bj.ris.compare(problem, ["gmlb", "gmml", "gmlb-dual", "dual"])
    header(
        f"{device.device_kind}, {len(problem):,} samples",
        f"Mean of the first {COMMON}",
        "Time per sample",
        "Energy per sample",
    )
    for each in compared.rows:
        values = compared.results[each.method].value[:COMMON]
        energy = (
            "" if each.joules is None else f"{with_prefix(each.joules, 'J')}, {each.energy_source}"
        )
        row(
            f"`{each.method}`",
            f"{values.mean():.2f} ± {1.96 * values.std() / COMMON**0.5:.2f}",
            duration(each.seconds),
            energy,
        )
