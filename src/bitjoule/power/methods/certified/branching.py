"""Depth-first branch and bound for `wsee`, `gee` and the sum rate."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.power.kernels.ascent import first_incumbent
from bitjoule.power.kernels.network import (
    GEE,
    Network,
    Samples,
    copy,
    load_sample,
    price_consumption,
    start_from,
    store_answer,
    value,
)
from bitjoule.power.kernels.response import start_selfishly
from bitjoule.power.kernels.rows import ANCHOR, BEST, P_MAX, POWER, POWER_MAX, POWER_MIN
from bitjoule.power.methods.certified.boxes import (
    NO_LINK,
    Contraction,
    bound_interference,
    choose_split,
    contract,
    is_wide,
    upper_bound,
)
from bitjoule.power.methods.certified.twins import find_twins


class Tree(NamedTuple):
    boxes: Array  # three rows for each waiting box: POWER_MIN, POWER_MAX and ANCHOR
    bounds: Array
    twins: Array


def new_tree(net: Network, max_boxes: int) -> Tree:
    depth = min(max_boxes + 1, 64 * net.size, 2**23 // net.size)
    boxes = np.empty((3 * depth, net.state.shape[1]))
    return Tree(boxes, np.empty(depth), np.empty(net.size, np.int64))


class Outcome(NamedTuple):
    best: float
    bound: float  # on the priced objective
    boxes_left: int
    must_restart: bool


@inline
def _push(net: Network, tree: Tree, place: int, upper: float) -> None:
    copy_row(tree.boxes, 3 * place, net.state, POWER_MIN)
    copy_row(tree.boxes, 3 * place + 1, net.state, POWER_MAX)
    copy_row(tree.boxes, 3 * place + 2, net.state, ANCHOR)
    tree.bounds[place] = upper


@inline
def _pop(net: Network, tree: Tree, place: int) -> float:
    copy_row(net.state, POWER_MIN, tree.boxes, 3 * place)
    copy_row(net.state, POWER_MAX, tree.boxes, 3 * place + 1)
    copy_row(net.state, ANCHOR, tree.boxes, 3 * place + 2)
    return tree.bounds[place]


@inline
def _push_halves(net: Network, tree: Tree, place: int, upper: float, k: int, cut: float) -> None:
    """The half that holds the anchor goes on top."""
    state = net.state
    near, far = (POWER_MAX, POWER_MIN) if state[ANCHOR, k] <= cut else (POWER_MIN, POWER_MAX)
    kept = state[far, k]
    state[far, k] = cut
    _push(net, tree, place, upper)
    state[far, k] = kept
    state[near, k] = cut
    _push(net, tree, place + 1, upper)


@inner
def search(
    net: Network, tree: Tree, control: Control, best: float, tol: float, budget: int
) -> Outcome:
    """Search all powers for a point that beats BEST, whose value is `best`.

    For `gee` the consumption is priced at (1 + tol)·best. If a better point turns up the search
    must restart, since the boxes dropped so far were dropped under the wrong prices.
    """
    state, priced = net.state, net.objective == GEE
    enough = price_consumption(net, (1 + tol) * best) if priced else (1 + tol) * best
    worth_a_climb = 1 + (tol if priced else 1e-3 * tol)
    for i in range(net.size):
        state[POWER_MIN, i] = 0.0
        state[POWER_MAX, i] = net.parameters[P_MAX, i]
        state[ANCHOR, i] = state[BEST, i]
    _push(net, tree, 0, math.inf)
    waiting, proven = 1, -math.inf
    while waiting and budget > 0 and not stopped(control):
        waiting -= 1
        upper = _pop(net, tree, waiting)
        bound_interference(net)
        contraction = Contraction.HALVED
        while upper > enough and contraction == Contraction.HALVED:
            contraction = contract(net, tree.twins)
            if upper == math.inf and contraction == Contraction.HALVED and is_wide(net):
                continue  # the first box is still far too large for its bound to be of use
            upper = -math.inf if contraction == Contraction.EMPTY else min(upper, upper_bound(net))
            if upper > enough and value(net, ANCHOR) > best * worth_a_climb:
                copy(net, POWER, ANCHOR)
                best = first_incumbent(net)
                if priced:
                    return Outcome(best, math.inf, budget, True)
                enough = (1 + tol) * best
        budget -= 1
        record(control, best)
        k, cut = choose_split(net) if upper > enough else (NO_LINK, 0.0)
        if k == NO_LINK or waiting + 2 > len(tree.bounds):
            proven = max(proven, upper)
        else:
            _push_halves(net, tree, waiting, upper, k, cut)
            waiting += 2
    for place in range(waiting):
        proven = max(proven, tree.bounds[place])
    return Outcome(best, proven, budget, False)


@entry
def certify(
    net: Network,
    tree: Tree,
    control: Control,
    samples: Samples,
    tol: float,
    max_boxes: int,
    resume: bool,
) -> None:
    """The first incumbent comes from the selfish powers or, to `resume`, from `samples`."""
    aim = 0.999 * tol  # leaves room for the padding
    for s in range(len(samples.power)):
        begin(control, s)
        best = upper = 0.0
        if load_sample(net, samples, s):
            find_twins(net, tree.twins)
            if resume:
                start_from(net, samples.power[s])
            else:
                start_selfishly(net)
            outcome = Outcome(first_incumbent(net), math.inf, max_boxes, True)
            while outcome.must_restart:
                outcome = search(net, tree, control, outcome.best, aim, outcome.boxes_left)
            best, upper = outcome.best, outcome.bound
            if net.objective == GEE:  # the priced rate's excess, over the least consumption
                fixed = price_consumption(net, (1 + aim) * best)
                upper = (1 + aim) * best * max(upper / fixed, 1.0) if fixed > 0 else 0.0
            upper = max(upper, best) * (1 + 1e-12)
        store_answer(net, samples, s, upper, upper <= (1 + tol) * best)
