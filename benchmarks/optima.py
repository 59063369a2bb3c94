"""How often the default RIS method misses the best optimum: when crowded, and on anything."""

import numpy as np

import bitjoule as bj
from benchmarks.timing import duration, header, row, timed

CROWDED = [  # K, M, N, SNR in dB, and the Rician factor
    (7, 3, 24, 5, 10),
    (5, 2, 16, 10, 10),
    (8, 4, 32, 10, 10),
    (6, 4, 8, 15, 1),
    (12, 4, 64, 0, 10),
    (16, 8, 48, 5, 3),
]
BASELINES = ("ao", "wmmse", "zf", "random-phases")


def crowded(samples, seed):
    rng = np.random.default_rng(seed)
    for users, antennas, elements, snr_db, kappa in CROWDED:
        sizes = {"users": users, "antennas": antennas, "elements": elements}
        weights = rng.uniform(0.3, 2, (samples, users))
        problem = bj.ris.rician(
            samples=samples, seed=seed, snr_db=snr_db, kappa=kappa, weights=weights, **sizes
        )
        yield f"K = {users}, M = {antennas}, N = {elements}, {snr_db} dB, κ = {kappa}", problem


def assorted(count, seed):
    """Batches of 10 problems, each of other sizes and another kind of channel."""
    rng = np.random.default_rng(seed)
    for _ in range(count // 10):
        users = int(rng.integers(1, 11))
        settings = {
            "samples": 10,
            "seed": int(rng.integers(2**31)),
            "users": users,
            "antennas": int(rng.choice([1, 2, 3, 4, 6, 8, 16])),
            "elements": int(rng.choice([2, 4, 8, 16, 24, 32, 64, 128])),
            "weights": rng.uniform(0.2, 2, (10, users)) if rng.random() < 0.5 else None,
        }
        if rng.random() < 0.25:
            yield bj.ris.geometric(power=10 ** rng.uniform(-2, 1), **settings)
        else:
            yield bj.ris.rician(
                snr_db=rng.uniform(-30, 30),
                kappa=rng.choice([0, 1, 10, 100]),
                direct_db=rng.uniform(-10, 30) if rng.random() < 0.5 else None,
                **settings,
            )


def baseline_value(problem, method):
    try:
        return bj.ris.solve(problem, method).value
    except bj.InputError:  # `zf` refuses more users than it can keep apart
        return np.zeros(len(problem))


def many_starts(problem):
    return bj.ris.solve(problem, bj.ris.Dual(starts=1000), seed=1).value


def main(seed=8):  # the search was tuned on other seeds
    header("100 channels with random weights", "`dual`", "of the best of 1,000 starts", "worst")
    for name, problem in crowded(100, seed):
        ours, seconds = timed(bj.ris.solve, problem, repeats=3)
        best = np.maximum(ours.value, many_starts(problem))
        shares = f"{ours.value.mean() / best.mean():.2%}", f"{(ours.value / best).min():.1%}"
        row(name, duration(seconds / len(problem)), *shares)
    problems = list(assorted(2000, seed))
    titles, ours = [], []
    for method in ("dual", "dual(starts=200)"):
        values, seconds = timed(list, (bj.ris.solve(each, method).value for each in problems))
        ours.append(np.concatenate(values))
        titles += [f"Over 1% ahead of `{method}` ({duration(seconds / len(ours[-1]))})", "at most"]
    header("2,000 random problems", *titles)
    rivals = {f"`{name}`": [baseline_value(each, name) for each in problems] for name in BASELINES}
    rivals["`dual` with 1,000 starts"] = [many_starts(each) for each in problems]
    for name, values in rivals.items():
        cells = []
        for lead in np.concatenate(values) / ours - 1:
            cells += [np.count_nonzero(lead > 0.01), f"{max(lead.max(), 0):.1%}"]
        row(name, *cells)
