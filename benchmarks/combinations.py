"""The default RIS method on random combinations of parts, against all that should not beat it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

import bitjoule as bj
from benchmarks.timing import header, row

SIZES = [(1, 3), (2, 2), (2, 6), (3, 4), (4, 4), (5, 3), (6, 2)]  # K and M
LINKS = [{}, {}, {"user_antennas": 2}, {"carriers": 3, "taps": 3}]
CHANNELS = {
    "physical": (bj.ris.geometric, {}),
    "blocked": (bj.ris.geometric, {"blockage_db": 50}),
    "line of sight": (bj.ris.rician, {"snr_db": 10}),
    "strong direct link": (bj.ris.rician, {"snr_db": -10, "kappa": 0, "direct_db": 25}),
}
OBJECTIVES = ["sum-rate", "energy-efficiency", "max-min", "proportional-fair", "least-power"]
FLOORS = 0.9  # of the max-min design's rates, so that they can be met
# The least shares of a rival, in the mean and on a sample. A win counts as a share of 1.
CONTINUOUS, DISCRETE = (0.99, 0.9), (0.97, 0.8)
MOST_UNFINISHED = 0.25


class Combination(NamedTuple):
    label: str
    problem: bj.ris.Problem
    designs: dict  # made for other objectives, and known to be feasible


def surfaces(problem):
    watts, noise = float(problem.power), float(problem.noise.min())
    active = {"surface": "active", "surface_power": 0.01 * watts, "surface_noise": noise}
    star = {"surface": "star", "sides": np.arange(problem.users) % 2}
    return {
        "passive": {},
        "1 bit": {"phase_bits": 1},
        "3 bits": {"phase_bits": 3},
        "measured": {"states": [0.9, 0.5j, -0.8 - 0.2j]},
        "lossy": {"min_amplitude": 0.2},
        "active": active,
        "active up to 20 dB": active | {"max_gain": 100},
        "blocks": {"surface": "beyond-diagonal", "group": 2},
        "one-way blocks": {"surface": "beyond-diagonal", "group": 4, "reciprocal": False},
        "split": star,
        "coupled": star | {"star_mode": "coupled"},
        "switch": star | {"star_mode": "switch"},
    }


def budgets(problem):
    watts, antennas = float(problem.power), problem.antennas
    uneven = watts / antennas * np.linspace(0.4, 1.6, antennas)
    stations = 2 if antennas % 2 == 0 else antennas
    return {
        "in total": {},
        "uneven antennas": {"power": None, "antenna_power": uneven},
        "stations and total": {"stations": stations, "station_power": 1.2 * watts / stations},
    }


def drawn(seed, number, samples):
    rng = np.random.default_rng([seed, number])

    def pick(options):
        return list(options)[rng.integers(len(options))]

    (users, antennas), link, channel = pick(SIZES), pick(LINKS), pick(CHANNELS)
    sizes = {"users": users, "antennas": antennas, "elements": pick([8, 12, 24])} | link
    scenario, settings = CHANNELS[channel]
    plain = scenario(samples=samples, seed=int(rng.integers(2**31)), **sizes, **settings)
    surface, budget, objective = pick(surfaces(plain)), pick(budgets(plain)), pick(OBJECTIVES)
    weights = rng.uniform(0.5, 2, users) if rng.random() < 0.5 else None
    plain = plain.replace(**surfaces(plain)[surface], **budgets(plain)[budget], weights=weights)
    goal, designs = {"objective": objective}, {}
    if objective == "energy-efficiency":
        goal["p_circuit"] = pick([0.1, 10]) * plain.unit_power().item()
    if objective == "least-power" or rng.random() < 0.5:
        designs["The max-min design"] = bj.ris.solve(plain.replace(objective="max-min"))
        goal["min_rate"] = FLOORS * designs["The max-min design"].rates
    elif objective != "sum-rate":
        designs["The sum-rate design"] = bj.ris.solve(plain)
    words = [sizes, channel, surface, budget, objective, "floors" if "min_rate" in goal else "free"]
    return Combination(", ".join(map(str, words)), plain.replace(**goal), designs)


def rivals(combination, methods):
    problem = combination.problem
    for name, design in combination.designs.items():
        yield name, bj.ris.evaluate(problem, design.precoder, coefficients=design.coefficients)
    for method in [*methods, "random-phases"]:
        yield f"`{method}`", bj.ris.solve(problem, method)
    if problem.levels() is not None:
        yield "`rounded`", bj.ris.solve(problem, "rounded")
    if problem.surface == "active":
        yield "`no-ris`", bj.ris.solve(problem, "no-ris")
    if problem.surface == "beyond-diagonal":
        yield "A narrower surface", bj.ris.solve(problem.replace(surface="passive"))
    if problem.star_mode == "split":
        yield "A narrower surface", bj.ris.solve(problem.replace(star_mode="coupled"))


def shares_of(ours, rival):
    """On the samples that the rival solved. One that only we leave infeasible counts as 0."""
    solved = rival.feasible & (rival.value > 0)
    ratios = (ours.value[solved] / rival.value[solved]) ** (-1 if ours.less_is_better else 1)
    return np.minimum(ratios, 1) * ours.feasible[solved]


def check(combination, methods):
    """The default's shares of each rival, and what is wrong, in words."""
    ours = bj.ris.solve(combination.problem)
    shares = {name: shares_of(ours, rival) for name, rival in rivals(combination, methods)}
    mean, least = DISCRETE if combination.problem.hardware.is_discrete else CONTINUOUS
    faults = [
        f"{each.mean():.1%} of {name}, and at worst {each.min():.1%}"
        for name, each in shares.items()
        if each.size and (each.mean() < mean or each.min() < least)
    ]
    if not ours.feasible.all():
        faults.append(f"{np.count_nonzero(~ours.feasible)} infeasible")
    if np.mean(ours.status == bj.Status.BUDGET) > MOST_UNFINISHED:
        faults.append(f"{np.count_nonzero(ours.status == bj.Status.BUDGET)} unfinished")
    return shares, faults


def main(seed=7, count=30, methods=("general", "dual(starts=100)")):  # tuned on other seeds
    shares, wrong = defaultdict(list), 0
    for number in range(count):
        combination = drawn(seed, number, samples=12)
        found, faults = check(combination, methods)
        for name, each in found.items():
            shares[name].extend(each)
        if faults:
            wrong += 1
            print(f"{number}. {combination.label}: {'; '.join(faults)}", flush=True)
    header("Rival", "Samples", "The default's mean share", "Least share", "Under 99%")
    for name, each in sorted(shares.items()):
        behind = np.mean(np.array(each) < 0.99)
        row(name, len(each), f"{np.mean(each):.2%}", f"{min(each):.1%}", f"{behind:.1%}")
    print(f"\n{wrong} of {count} combinations have a fault.")
