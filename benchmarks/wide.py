"""The wider RIS models against a JAX and SciPy script."""

import numpy as np

import bitjoule as bj
from benchmarks.peers.wide import script_for
from benchmarks.timing import duration, header, row, timed

CASES = {
    "Least power, 2 bit/s/Hz each": {"objective": "least-power", "min_rate": 2, "power": None},
    "Max-min": {"objective": "max-min"},
    "Proportional-fair": {"objective": "proportional-fair"},
    "2 users of 2 antennas": {"users": 2, "user_antennas": 2},
    "16 carriers": {"carriers": 16, "taps": 4},
    "A limit for each antenna": {"antenna_power": 0.25, "power": None},
    "Active": {"surface": "active", "surface_power": 100, "surface_noise": 0.01},
    "STAR": {"surface": "star", "sides": [0, 0, 1, 1]},
    "Blocks of 4": {"surface": "beyond-diagonal", "group": 4},
    "Fully connected": {"surface": "beyond-diagonal"},
}


def main():
    header("Case", "`dual`", "of best known", "worst sample", "Script: time", "of best known")
    ratios = []
    for name, settings in CASES.items():
        problem = bj.ris.rician(samples=10, seed=1, noise=1, **{"power": 1} | settings)
        script = script_for(problem[0])
        script(problem[0])
        reference = bj.ris.solve(problem, bj.ris.Dual(starts=300), seed=1)
        ours, seconds = timed(bj.ris.solve, problem, repeats=5)
        peer, taken = timed(bj.ris.solve, problem, script)
        merits = np.array(
            [
                each.feasible * each.value ** (-1 if each.less_is_better else 1)
                for each in (ours, peer, reference)
            ]
        )
        our_shares, peer_shares, _ = merits / merits.max(0)
        ratios.append(taken / seconds)
        row(
            name,
            duration(seconds / len(problem)),
            f"{our_shares.mean():.2%}",
            f"{our_shares.min():.1%}",
            f"{ratios[-1]:,.0f}×",
            f"{peer_shares[peer.feasible].mean():.1%}",
        )
    row("**Geometric mean**", "", "", "", f"**{np.exp(np.log(ratios).mean()):,.0f}×**", "")

    header("N = 256, M = K = 4: carriers", "CPU time")
    for carriers in (16, 128, 1024):
        problem = bj.ris.rician(samples=1, elements=256, carriers=carriers, taps=8)
        row(f"{carriers:,}", duration(timed(bj.ris.solve, problem, repeats=3)[1]))
    problem = bj.ris.rician(samples=1, elements=1024, surface="beyond-diagonal")
    seconds = timed(bj.ris.solve, problem, repeats=3)[1]
    print(f"\nA fully connected surface of 1,024 takes {duration(seconds)}.")
