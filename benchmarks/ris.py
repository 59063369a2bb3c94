"""The default RIS method against the scripts that people run today."""

import numpy as np

import bitjoule as bj
from benchmarks.peers.scripts import alternating, joint
from benchmarks.timing import duration, header, row, timed


def cases(samples, seed=1):
    def rician(**settings):
        return bj.ris.rician(samples=samples, seed=seed, **settings)

    return {
        "N = 4": rician(elements=4),
        "N = 32": rician(),
        "N = 128": rician(elements=128),
        "N = 16, −20 dB": rician(elements=16, snr_db=-20),
        "N = 100, M = 64, −20 dB": rician(elements=100, antennas=64, snr_db=-20),
        "N = 100, strong direct link, −40 dB": rician(elements=100, snr_db=-40, direct_db=40),
        "N = 32, K = 8, weights, 10 dB": rician(
            users=8, snr_db=10, direct_db=0, weights=np.linspace(0.4, 1.8, 8)
        ),
        "geometric, N = 64, M = 8, K = 6": bj.ris.geometric(samples=samples, users=6, seed=seed),
    }


def main():
    header(
        "Case",
        "`dual`",
        "of best known",
        "worst sample",
        "AO script: time",
        "of best known",
        "SciPy script: time",
        "of best known",
    )
    ratios = []
    for name, problem in cases(20).items():
        reference = bj.ris.solve(problem, bj.ris.Dual(starts=500, tol=1e-7), seed=1).value
        ours, seconds = timed(bj.ris.solve, problem, repeats=9)
        peers = [timed(bj.ris.solve, problem, peer) for peer in (alternating, joint)]
        best = np.max([reference, ours.value, *(result.value for result, _ in peers)], 0)
        ratios.append([taken / seconds for _, taken in peers])
        cells = [
            cell
            for result, taken in peers
            for cell in (f"{taken / seconds:,.0f}×", f"{result.value.mean() / best.mean():.1%}")
        ]
        row(
            name,
            duration(seconds / len(problem)),
            f"{ours.value.mean() / best.mean():.2%}",
            f"{(ours.value / best).min():.1%}",
            *cells,
        )
    over_ao, over_scipy = np.exp(np.log(ratios).mean(0))
    row("**Geometric mean**", "", "", "", f"**{over_ao:,.0f}×**", "", f"**{over_scipy:,.0f}×**", "")
