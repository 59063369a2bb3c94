"""Local search: best responses to prices, and switching single links on or off."""

from bitjoule.compiled.control import Control, begin, record, stopped
from bitjoule.compiled.jit import entry, inline, inner
from bitjoule.compiled.simd import fma, load, store, total, zeros
from bitjoule.fields import Array
from bitjoule.power.kernels.network import (
    ALONE,
    BEST,
    CIRCUIT,
    GEE,
    HARM,
    INTERFERENCE,
    LANES,
    LIMIT,
    MU,
    OWN,
    POWER,
    SCRATCH,
    TOLL,
    WEIGHT,
    Network,
    Samples,
    copy,
    deliver,
    go_alone,
    harm,
    interfere,
    load_sample,
    respond,
    set_tolls,
    value,
)

_KEPT = SCRATCH
_MOST_FLIPS = 4e8  # over the square of the size: keeps the largest networks to a few seconds


@inline
def _move(net: Network, k: int, change: float) -> None:
    """Account for a change of link k's power in every link's interference and harm."""
    t = net.table
    for i in range(0, t.shape[1], LANES):
        interference = fma(load(net.out_of, (k, i)), change, load(t, (INTERFERENCE, i)))
        store(t, (INTERFERENCE, i), interference)
        own = load(t, (WEIGHT, i)), load(t, (OWN, i)), load(t, (MU, i)), load(t, (CIRCUIT, i))
        store(t, (HARM, i), harm(*own, load(t, (POWER, i)), interference))


@inner
def ascend(net: Network, sweeps: int, tol: float, last: int, held: bool) -> float:
    """Move each link of POWER in turn to its best response, until none moves by `tol`, relatively.

    Link `last` goes last, or not at all if `held`. Every move raises the objective, because φ is
    convex in I. Returns the value.
    """
    t, stale = net.table, True
    for _ in range(sweeps):
        if net.objective == GEE:
            set_tolls(net, value(net, POWER))
        settled = True
        for turn in range(1, net.size + 1 - held):
            if stale:
                interfere(net, INTERFERENCE, POWER)
                _move(net, 0, 0.0)
            k = last + turn - net.size * (last + turn >= net.size)
            price, old, heard = zeros(t), t[POWER, k], t[INTERFERENCE, k]
            for i in range(0, t.shape[1], LANES):
                price = fma(load(net.out_of, (k, i)), load(t, (HARM, i)), price)
            new = respond(net, k, heard, heard, t[TOLL, k] + total(price), 0.0, t[LIMIT, k], old)[0]
            settled &= abs(new - old) <= tol * new
            stale = False
            if abs(new - old) > 0.1 * tol * new or (new != old and new == t[LIMIT, k]):
                t[POWER, k] = new
                _move(net, k, new - old)
                for i in range(net.size if new < 1e-3 * old else 0):
                    # Subtracting nearly all of a sum leaves only its rounding.
                    stale |= t[INTERFERENCE, i] < 1e-6 * old * net.out_of[k, i]
        if settled:
            break
    return value(net, POWER)


@inline
def climb(net: Network, best: float) -> float:
    """Ascend from POWER, and keep the result as BEST if it beats `best`."""
    found = ascend(net, 200, 0.3 * net.accuracy, net.size - 1, False)
    if found > best:
        copy(net, BEST, POWER)
    return max(found, best)


@inner
def flip(net: Network, control: Control, best: float, passes: int) -> tuple[float, bool]:
    """Switch each link of BEST off or on, ascend, and keep any gain. Also says if none is left."""
    t, flips = net.table, int(_MOST_FLIPS / (net.size * net.size))
    untried = net.size
    for attempt in range(min(passes * net.size, flips)):
        k = attempt % net.size
        untried -= 1
        if t[LIMIT, k] > 0:
            copy(net, POWER, BEST)
            if t[BEST, k] > 0.2 * t[ALONE, k]:
                t[POWER, k] = 0.0
            else:
                t[POWER, k] = t[ALONE, k]
            ascend(net, 2 if t[POWER, k] == 0 else 1, 1e-2, k, True)
            if ascend(net, 20, 2e-2, k, False) > best * (1 + 1e-7):
                best, untried = climb(net, best), net.size
            record(control, best)
        if not untried or stopped(control):
            break
    return best, untried == 0


@inner
def _explore(
    net: Network, control: Control, best: float, passes: int, restarts: int
) -> tuple[float, bool]:
    """`flip` from BEST, and again from some single links, to find other active sets."""
    t, settled = net.table, True
    copy(net, _KEPT, BEST)
    for restart in range(-1, restarts):
        found = best
        if restart >= 0:
            k = restart * net.size // restarts
            for i in range(net.size):
                t[POWER, i] = t[ALONE, i] if i == k else 0.0
            ascend(net, 2, 1e-2, k, True)
            found = climb(net, -1.0)
        found, finished = flip(net, control, found, passes)
        if restart < 0 or found > best:
            best, settled = found, finished
            copy(net, _KEPT, BEST)
    copy(net, BEST, _KEPT)
    return best, settled


@inline
def start_from(net: Network, powers: Array) -> None:
    for i in range(net.size):
        net.table[POWER, i] = min(max(powers[i], 0.0), net.table[LIMIT, i])


@entry
def search_locally(
    net: Network,
    control: Control,
    samples: Samples,
    passes: int,
    restarts: int,
    resume: bool,
    best_link: Array,
) -> None:
    """From each link's lone optimum or, to `resume`, from the powers in `samples`.

    Then from `best_link` (S, L), unless it is empty. Where every link drowns the others, a crowd
    is a local optimum that no single switch leaves, yet one link alone earns more.
    """
    for s in range(len(samples.power)):
        begin(control, s)
        settled = True
        if load_sample(net, samples, s):
            go_alone(net)
            if resume:
                start_from(net, samples.power[s])
            copy(net, BEST, POWER)
            best = climb(net, value(net, POWER))
            record(control, best)
            if passes:
                best, settled = _explore(net, control, best, passes, restarts)
            if len(best_link):
                copy(net, _KEPT, BEST)
                start_from(net, best_link[s])
                found, finished = flip(net, control, climb(net, -1.0), passes)
                if found > best:
                    settled = finished
                else:
                    copy(net, BEST, _KEPT)
        deliver(net, samples, s, 0.0, settled)
