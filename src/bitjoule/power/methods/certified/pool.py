"""The boxes that wait to be searched: a heap with the largest bound on top, and then a stack.

An entry is a box that has been bounded, with the cut that splits it. It leaves once both halves
have been taken out.
"""

from typing import Any, NamedTuple

import numpy as np

from bitjoule.compiled.jit import inline
from bitjoule.compiled.vectors import copy_row
from bitjoule.fields import Array
from bitjoule.power.kernels.network import Network
from bitjoule.power.kernels.rows import ANCHOR, POWER_MAX, POWER_MIN
from bitjoule.power.kernels.sides import BOX_DUAL, Sides
from bitjoule.power.methods.certified.boxes import NO_LINK

Record = Any  # one entry of a structured array

_FIRST_BYTES = 2**16
_GROWTH = 16
_STACK_BYTES = 2**26
_PLACE = np.dtype([("bound", float), ("slot", np.int64)])
_SPLIT = np.dtype([("cut", float), ("link", np.int32), ("halves", np.int32)])
_PROGRESS = np.dtype(
    [
        ("best", float),  # the value of BEST
        ("dropped", float),  # the largest bound of a box that has left for good
        ("heap_size", np.int64),
        ("stack_size", np.int64),
        ("boxes", np.int64),
        ("passes", np.int64),  # of contraction and bound, one or more to a box
        ("level", float),  # the bound to which dives go down
        ("stride", float),  # by which the level last fell
        ("level_set_at", np.int64),  # passes
        ("earlier_bound", float),  # the top one when the heap was a quarter full
        ("dive_bound", float),  # the largest that the present dive has left behind
    ]
)


class Pool(NamedTuple):
    room: int  # the size of the full heap. The stack follows it, once the arrays have grown so far.
    places: Array  # each place's bound, and the slot that holds its box
    splits: Array  # by slot
    boxes: Array  # three rows for each slot: POWER_MIN, POWER_MAX and ANCHOR
    duals: Array  # a row for each slot; no columns without side conditions
    twins: Array
    progress: Array  # one record


def _slot_bytes(box_width: int, dual_width: int) -> int:
    return 8 * (3 * box_width + dual_width) + _PLACE.itemsize + _SPLIT.itemsize


def _empty_slots(count: int, box_width: int, dual_width: int) -> dict[str, Array]:
    places = np.empty(count, _PLACE)
    places["slot"] = np.arange(count)
    return {
        "places": places,
        "splits": np.empty(count, _SPLIT),
        "boxes": np.empty((3 * count, box_width)),
        "duals": np.empty((count, dual_width)),
    }


def new_pool(net: Network, sides: Sides | None, most_bytes: int) -> Pool:
    """It starts small, since most searches are."""
    widths = net.state.shape[1], 0 if sides is None else sides.vectors.shape[1]
    room = max(2, most_bytes // _slot_bytes(*widths))
    count = min(room - 1, max(2, _FIRST_BYTES // _slot_bytes(*widths)))
    twins, progress = np.empty(net.size, np.int64), np.zeros(1, _PROGRESS)
    return Pool(room, **_empty_slots(count, *widths), twins=twins, progress=progress)


def with_space(pool: Pool) -> Pool:
    """The same boxes, in larger arrays if they have filled theirs."""
    if pool.progress[0]["heap_size"] < len(pool.places):
        return pool
    widths = pool.boxes.shape[1], pool.duals.shape[1]
    count = _GROWTH * len(pool.places)
    if count >= pool.room:
        count = pool.room + min(64 * len(pool.twins), _STACK_BYTES // _slot_bytes(*widths))
    grown: dict[str, Any] = _empty_slots(count, *widths)
    for name, array in grown.items():
        old = getattr(pool, name)
        array[: len(old)] = old
    return pool._replace(**grown)


@inline
def keep_box(net: Network, pool: Pool, sides: Sides | None, place: int, k: int, cut: float) -> None:
    """Write the box at hand to a place's slot. NO_LINK marks a box that is taken out whole."""
    slot = pool.places[place].slot
    copy_row(pool.boxes, 3 * slot, net.state, POWER_MIN)
    copy_row(pool.boxes, 3 * slot + 1, net.state, POWER_MAX)
    copy_row(pool.boxes, 3 * slot + 2, net.state, ANCHOR)
    if sides is not None:
        copy_row(pool.duals, slot, sides.vectors, BOX_DUAL)
    split = pool.splits[slot]
    split.link = k
    split.cut = cut
    split.halves = 1 if k == NO_LINK else 2


@inline
def take_half(net: Network, pool: Pool, sides: Sides | None, place: int) -> bool:
    """Load a place's next half, first the one that holds the anchor. Returns if it was the last."""
    state, slot = net.state, pool.places[place].slot
    copy_row(state, POWER_MIN, pool.boxes, 3 * slot)
    copy_row(state, POWER_MAX, pool.boxes, 3 * slot + 1)
    copy_row(state, ANCHOR, pool.boxes, 3 * slot + 2)
    if sides is not None:
        copy_row(sides.vectors, BOX_DUAL, pool.duals, slot)
    split = pool.splits[slot]
    if split.link != NO_LINK:
        lower = (state[ANCHOR, split.link] <= split.cut) == (split.halves == 2)
        state[POWER_MAX if lower else POWER_MIN, split.link] = split.cut
    split.halves -= 1
    return split.halves == 0


@inline
def copy_top_to_stack(pool: Pool) -> None:
    source, target = pool.places[0].slot, pool.places[pool.room].slot
    for row in range(3):
        copy_row(pool.boxes, 3 * target + row, pool.boxes, 3 * source + row)
    copy_row(pool.duals, target, pool.duals, source)
    pool.splits[target] = pool.splits[source]
    pool.places[pool.room].bound = pool.places[0].bound
    pool.progress[0].stack_size = 1


@inline
def _put(pool: Pool, place: int, bound: float, slot: int) -> None:
    pool.places[place].bound = bound
    pool.places[place].slot = slot


@inline
def join_heap(pool: Pool, bound: float) -> None:
    """Add the box that was kept at the place just past the heap."""
    places, place = pool.places, pool.progress[0].heap_size
    slot = places[place].slot
    while place and places[(place - 1) // 2].bound < bound:
        parent = (place - 1) // 2
        _put(pool, place, places[parent].bound, places[parent].slot)
        place = parent
    _put(pool, place, bound, slot)
    pool.progress[0].heap_size += 1


@inline
def sink_from_top(pool: Pool, bound: float, slot: int) -> None:
    places, size, place = pool.places, pool.progress[0].heap_size, 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and places[child + 1].bound > places[child].bound:
            child += 1
        if places[child].bound <= bound:
            break
        _put(pool, place, places[child].bound, places[child].slot)
        place = child
    _put(pool, place, bound, slot)


@inline
def remove_top(pool: Pool) -> None:
    """Its slot goes to the place just past the heap, for the next box."""
    pool.progress[0].heap_size -= 1
    last, freed = pool.places[pool.progress[0].heap_size], pool.places[0].slot
    sink_from_top(pool, last.bound, last.slot)
    last.slot = freed
