"""Sharing a hard sample's budget between the search and the bound from clusters."""

import math
import time
from typing import NamedTuple

from bitjoule.power.methods.certified import budgets
from bitjoule.power.methods.certified.clusters import Clusters
from bitjoule.power.methods.certified.searching import Search

_FEWEST_CLUSTERED = 12  # links
_HEAD_START = 0.03  # nominal seconds in which the search runs alone
_WIDE = 0.3  # the gap above which clusters are worth trying
_LEADER = 8  # times as much work as the other bound gets


class Budget(NamedTuple):
    """Of one sample. With neither `boxes` nor `seconds`, it is the `usual` one."""

    boxes: int | None
    seconds: float | None
    usual: float  # nominal seconds


def search_all(search: Search, budget: Budget) -> None:
    count = len(search.samples.power)
    sample = search.begin(0)
    while sample < count and not search.control.stop[0]:
        _pursue(search, sample, budget)
        sample = search.begin(sample + 1)


def _is_spent(search: Search, clusters: Clusters | None, budget: Budget, gap: float) -> bool:
    """All but the clock."""
    if budget.boxes is not None:
        return search.boxes + (clusters.boxes if clusters else 0) >= budget.boxes
    if budget.seconds is not None:
        return False
    nearly_done = gap <= budgets.NEARLY_DONE and search.net.size <= budgets.MOST_CERTIFIED
    allowed = budget.usual * (budgets.EXTENSION if nearly_done else 1)
    return search.seconds + (clusters.seconds if clusters else 0) >= allowed


def _wants_clusters(search: Search, gap: float) -> bool:
    large = search.net.size >= _FEWEST_CLUSTERED and search.objective != "gee"
    return large and search.seconds >= _HEAD_START and gap > _WIDE


def _is_turn_of(clusters: Clusters, search: Search, searched: float) -> bool:
    """Whichever bound looks to be the lower gets most of the work, and so do untried clusters."""
    leads = clusters.outlook < searched or clusters.outlook == math.inf
    share = _LEADER if leads else 1 / _LEADER
    return not clusters.finished and clusters.seconds < share * search.seconds


def _pursue(search: Search, sample: int, budget: Budget) -> None:
    """Go on with a sample that has paused, until it is certified or out of budget."""
    samples, started = search.samples, time.perf_counter()
    searched = upper = float(samples.bound[sample])
    clusters, paused = None, True
    while paused and upper > (1 + search.tol) * search.best and not search.control.stop[0]:
        gap = searched / max(search.best, 1e-300) - 1
        late = budget.seconds is not None and time.perf_counter() - started >= budget.seconds
        if late or _is_spent(search, clusters, budget, gap):
            break
        if clusters is None and _wants_clusters(search, gap):
            clusters = Clusters(search, sample)
        if clusters and _is_turn_of(clusters, search, searched):
            clusters.step()
        else:
            paused = search.go_on(sample)
            searched = float(samples.bound[sample])
        upper = min(searched, clusters.bound) if clusters else searched
    samples.bound[sample] = upper
    samples.converged[sample] = upper <= (1 + search.tol) * search.best
