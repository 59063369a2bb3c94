"""Policies trained with default settings, and scored on channels of another seed."""

import numpy as np

import bitjoule as bj
from benchmarks.power import LIMITS, networks
from benchmarks.timing import duration, header, row, timed, wall


def quantum_step():
    rng = np.random.default_rng(0)
    states, targets = (rng.normal(size=(128, 2 * size)).view(complex) for size in (32, 4))
    states, targets = (
        each / np.linalg.norm(each, axis=1, keepdims=True) for each in (states, targets)
    )
    return timed(bj.quantum.Network.random([5, 4, 3, 2]).step, states, targets, repeats=201)[1]


def main():
    print(
        f"\nA step of the [5, 4, 3, 2] network on 128 samples takes {duration(quantum_step())} on "
        "one core."
    )
    header(
        "Links", "Method", "Training", "Of the optimum", "Inference", "With `polish`", "Its time"
    )
    for users in (4, 7):
        training, test = (
            bj.power.multicell(users=users).at_each_p_max(LIMITS),
            networks(5000, users),
        )
        plain = bj.power.compare(
            test, ["global", "on-off", "selfish", "best-link", "full-power"]
        ).rows
        for each in plain:
            row(
                users,
                f"`{each.method}`",
                "",
                f"{each.share:.2%}",
                duration(each.cpu_seconds),
                "",
                "",
            )
        for kind in ("qnn", "ann", "qnn-direct", "ann-direct"):
            policy, seconds = wall(bj.power.train, kind, training)
            rows = bj.power.compare(test, [policy, policy.replace(polish=True)]).rows
            cells = (
                cell
                for each in rows
                for cell in (f"{each.mean / plain[0].mean:.2%}", duration(each.cpu_seconds))
            )
            row(users, f"`{kind}`", duration(seconds), *cells)
            if kind == "qnn-direct":
                (noisy,) = bj.power.compare(test, [policy.replace(shots=1000)]).rows
                row(
                    users,
                    f"`{kind}`, 1,000 shots",
                    "",
                    f"{noisy.mean / plain[0].mean:.2%}",
                    duration(noisy.cpu_seconds),
                    "",
                    "",
                )
