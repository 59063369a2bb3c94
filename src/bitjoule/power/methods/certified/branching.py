"""Depth-first branch and bound for `wsee`, `gee` and the sum rate."""

import math
from typing import NamedTuple

import numpy as np

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.power.kernels.ascent import climb, start_from
from bitjoule.power.kernels.network import (
    BEST,
    GEE,
    LIMIT,
    POWER,
    TOLL,
    Network,
    Samples,
    copy,
    deliver,
    go_alone,
    load_sample,
    set_tolls,
    value,
)
from bitjoule.power.methods.certified.boxes import (
    ANCHOR,
    HIGH,
    LOW,
    bound,
    choose_split,
    contract,
    is_wide,
    refresh,
)


class Tree(NamedTuple):
    boxes: Array  # three rows for each waiting box: low corner, high corner, anchor
    bounds: Array
    twins: Array


def new_tree(net: Network, max_boxes: int) -> Tree:
    depth = min(max_boxes + 1, 64 * net.size, 2**23 // net.size)
    return Tree(
        np.empty((3 * depth, net.table.shape[1])), np.empty(depth), np.empty(net.size, np.int64)
    )


@inline
def _interchangeable(net: Network, i: int, j: int) -> bool:
    for row in range(TOLL):
        if net.table[row, i] != net.table[row, j]:
            return False
    for k in range(net.size):
        other = j if k == i else i if k == j else k
        if net.into[i, k] != net.into[j, other] or net.out_of[i, k] != net.out_of[j, other]:
            return False
    return True


@inline
def _find_twins(net: Network, twins: Array) -> None:
    for k in range(net.size):
        twins[k] = -1
        for earlier in range(k - 1, -1, -1):
            if _interchangeable(net, earlier, k):
                twins[k] = earlier
                break


@inline
def _push(net: Network, tree: Tree, place: int, upper: float) -> None:
    for row in range(3):
        copy_row(tree.boxes, 3 * place + row, net.table, LOW + row)
    tree.bounds[place] = upper


@inline
def _pop(net: Network, tree: Tree, place: int) -> float:
    for row in range(3):
        copy_row(net.table, LOW + row, tree.boxes, 3 * place + row)
    return tree.bounds[place]


@inner
def _search(
    net: Network, tree: Tree, control: Control, best: float, tol: float, budget: int
) -> tuple[float, float, int]:
    """Returns the best value, a bound on the priced objective, and the boxes left in the budget.

    For `gee` the tolls are fixed at (1 + tol)·best, and the budget comes back negated if a better
    point turns up: the boxes dropped so far were dropped under the wrong tolls.
    """
    t, priced = net.table, net.objective == GEE
    enough = set_tolls(net, (1 + tol) * best) if priced else (1 + tol) * best
    for i in range(net.size):
        t[LOW, i], t[HIGH, i], t[ANCHOR, i] = 0.0, t[LIMIT, i], t[BEST, i]
    _push(net, tree, 0, math.inf)
    waiting, proven = 1, -math.inf
    while waiting and budget > 0 and not stopped(control):
        waiting, budget = waiting - 1, budget - 1
        upper, shrinking = _pop(net, tree, waiting), 1
        refresh(net)
        while upper > enough and shrinking > 0:
            shrinking = contract(net, tree.twins)
            if upper == math.inf and shrinking > 0 and is_wide(net):
                continue  # the first box is still far too large for its bound to be of use
            upper = min(upper, bound(net)) if shrinking >= 0 else -math.inf
            if upper > enough and value(net, ANCHOR) > best * (1 + (tol if priced else 1e-3 * tol)):
                copy(net, POWER, ANCHOR)
                copy(net, BEST, ANCHOR)
                best = climb(net, value(net, POWER))
                if priced:
                    return best, math.inf, -budget - 1
                enough = (1 + tol) * best
        record(control, best)
        k, cut = choose_split(net) if upper > enough else (-1, 0.0)
        if k < 0 or waiting + 2 > len(tree.bounds):
            proven = max(proven, upper)
            continue
        # The half that holds the anchor goes on top.
        near, far = (HIGH, LOW) if t[ANCHOR, k] <= cut else (LOW, HIGH)
        kept, t[far, k] = t[far, k], cut
        _push(net, tree, waiting, upper)
        t[far, k], t[near, k] = kept, cut
        _push(net, tree, waiting + 1, upper)
        waiting += 2
    for place in range(waiting):
        proven = max(proven, tree.bounds[place])
    return best, proven, budget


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
    """The first incumbent is the lone optima or, to `resume`, the powers in `samples`."""
    aim = 0.999 * tol  # leaves room for the padding
    for s in range(len(samples.power)):
        begin(control, s)
        best = upper = 0.0
        if load_sample(net, samples, s):
            _find_twins(net, tree.twins)
            if resume:
                start_from(net, samples.power[s])
            else:
                go_alone(net)
            copy(net, BEST, POWER)
            best = climb(net, value(net, POWER))
            budget = -max_boxes
            while budget < 0:
                best, upper, budget = _search(net, tree, control, best, aim, -budget)
            if net.objective == GEE:  # the priced rate's excess, over the least consumption
                fixed = set_tolls(net, (1 + aim) * best)
                upper = (1 + aim) * best * max(upper / fixed, 1.0) if fixed > 0 else 0.0
            upper = max(upper, best) * (1 + 1e-12)
        deliver(net, samples, s, upper, upper <= (1 + tol) * best)
