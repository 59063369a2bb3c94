"""Policies trained with default settings, and scored on channels of another seed.

`python -m benchmarks.policies` measures `gnn` and `qnn-circuit`, which `main` leaves out.
"""

import numpy as np
from threadpoolctl import threadpool_limits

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
        training = bj.power.multicell(users=users).at_each_p_max(LIMITS)
        test = networks(5000, users)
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


def any_number_of_links():
    header("Scenario", "Trained on", "Training", "Links", "Of `local`", "Its time", "`local`'s")
    for scenario, users, samples_by_links in (
        (bj.power.rayleigh, 10, {10: 5000, 30: 1000, 100: 120, 200: 120}),
        (bj.power.multicell, 7, {4: 5000, 7: 5000, 20: 1000, 200: 120}),
        (bj.power.d2d, 10, {4: 5000, 5: 5000, 10: 5000, 50: 200}),
    ):
        policy, seconds = wall(bj.power.train, "gnn", scenario(samples=20_000, users=users))
        for links, samples in samples_by_links.items():
            test = scenario(samples=samples, users=links, seed=1)
            local, ours = bj.power.compare(test, ["local", policy], threads=1).rows
            row(
                f"`{scenario.__name__}`",
                users,
                duration(seconds),
                links,
                f"{ours.mean / local.mean:.2%}",
                duration(ours.cpu_seconds),
                duration(local.cpu_seconds),
            )


def through_qiskit(policy, problem):
    """The largest difference in watts from the powers that Qiskit's simulation decodes to."""
    from qiskit.quantum_info import Statevector

    circuits = [policy.to_qiskit(problem[i], measure=False) for i in range(len(problem))]
    power = policy.decode(problem, [Statevector(each).probabilities() for each in circuits])
    return np.abs(power - bj.power.solve(problem, policy).power).max()


def circuits():
    training, test = bj.power.multicell(samples=20_000), bj.power.multicell(samples=5000, seed=1)
    best = bj.power.solve(test, "local").value.mean()
    titles = "Qubits", "Two-qubit gates", "Depth", "Training", "Of `local`"
    header("`qnn-circuit`", *titles, "With `gate_error=0.01`, 1,000 shots")
    for title, options in (("without entangling gates", {"layers": 0}), ("default", {})):
        policy, seconds = wall(bj.power.train, "qnn-circuit", training, **options)
        shares = [
            f"{bj.power.solve(test, each).value.mean() / best:.2%}"
            for each in (policy, policy.replace(gate_error=0.01, shots=1000))
        ]
        row(title, *policy.resources[:3], duration(seconds), *shares)
    print(f"\nQiskit's powers differ by at most {through_qiskit(policy, test[:200]):.1g} W.")
    for problem, name in (
        (test, "multicell"),
        (bj.power.rayleigh(users=4, objective="wsee"), "Rayleigh"),
    ):
        flagged = bj.power.solve(problem, policy).status == bj.Status.OUT_OF_RANGE
        print(f"It flags {flagged.mean():.2%} of {name} samples as out of range.")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):  # idle BLAS threads spin, which would count as CPU time
        any_number_of_links()
        circuits()
