"""Choosing the one reading that all variables agree on, or asking which is meant."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bitjoule.errors import InputError
from bitjoule.fields import AXES, match_axes
from bitjoule.files import declared, layout
from bitjoule.files.description import BEYOND_DESCRIPTIONS, PARTS, SAMPLES, as_option, spell
from bitjoule.files.labelled import stacking_advice
from bitjoule.files.layout import Placement, Reading, Sizes
from bitjoule.files.requests import Request

_SIDES = ("first", "last")
_MOST_FITS = 64  # from one attempt; two are enough to ask
_MOST_OFFERS = 8


class _Fit(NamedTuple):
    readings: dict[str, Reading]
    sizes: Sizes
    side: str | None

    @property
    def is_far_fetched(self) -> bool:
        """Whether its samples come only from reading a vector or a matrix as a batch."""
        batched = [each for each in self.readings.values() if each.lengths.get(SAMPLES, 1) > 1]
        return bool(batched) and all(each.placement.far_fetched for each in batched)


class Stored(NamedTuple):
    """How bitjoule laid out a file that it wrote. Edits since then may have changed that."""

    side: str
    batched: Sequence[str]


def choose(
    requests: Sequence[Request],
    known: Sizes,
    sample_axis: str | None,
    stored: Stored | None,
    given_sizes: Callable[[], Sizes],
) -> dict[str, Reading]:
    """`known` sizes must hold. Those of the user's own values only settle a doubt."""
    fits = _best_fits(requests, known, sample_axis, stored)
    if len(fits) > 1 and (hints := given_sizes()):
        fits = _best_fits(requests, hints | known, sample_axis, stored) or fits
    if len(fits) > 1:
        fits = _distinct(fits, [each for each in requests if not _is_uniform(each)])
    if not fits:
        raise _no_fit(requests, known, sample_axis)
    if len(fits) > 1 or _guesses_parts(fits[0], requests):
        doubtful = _doubtful(
            requests, fits, lambda pinned: _best_fits(pinned, known, sample_axis, stored)
        )
        raise _question(requests, doubtful, fits)
    return fits[0].readings


def _best_fits(
    requests: Sequence[Request], known: Sizes, sample_axis: str | None, stored: Stored | None
) -> list[_Fit]:
    for attempt in _attempts(requests, sample_axis, stored):
        fits = [
            fit for side, placements in attempt for fit in _fits(requests, placements, known, side)
        ]
        if fits:
            plausible = [fit for fit in fits if not fit.is_far_fetched]
            return _distinct(plausible or fits, requests)
    return []


Attempt = list[tuple[str | None, dict[str, Sequence[Placement]]]]


def _attempts(
    requests: Sequence[Request], sample_axis: str | None, stored: Stored | None
) -> Iterator[Attempt]:
    """From the most that is known to the least. The first attempt that fits at all decides."""

    def attempt(sides: Sequence[str], parts_ends: Sequence[str | None]) -> Attempt:
        found: Attempt = []
        for side, end in itertools.product(sides, parts_ends):
            placements = {each.name: each.candidates(side, end) for each in requests}
            if (side, placements) not in found:
                found.append((side, placements))
        return found

    if stored:
        yield [(stored.side, {each.name: each.recorded(stored.batched) for each in requests})]
    if sample_axis:
        yield attempt([sample_axis], [None])
        yield attempt([sample_axis], _SIDES)
        return
    if stored:
        yield attempt([stored.side], [None])
    may_hold_parts = any(
        each.field.kind == "complex" and each.selection.is_real for each in requests
    )
    yield attempt(_SIDES, [None, *_SIDES] if may_hold_parts else [None])


def _fits(
    requests: Sequence[Request],
    placements: Mapping[str, Sequence[Placement]],
    known: Sizes,
    side: str | None,
) -> list[_Fit]:
    fields = {each.name: each.field for each in requests}
    found = itertools.islice(layout.joint_readings(placements, fields, known), _MOST_FITS)
    return [_Fit(readings, sizes, side) for readings, sizes in found]


def _distinct(fits: list[_Fit], telling: Sequence[Request]) -> list[_Fit]:
    """One fit for each meaning of the `telling` variables: the one with the fewest axes."""
    if len(fits) < 2:
        return fits
    by_meaning: dict[object, _Fit] = {}
    for fit in sorted(
        fits, key=lambda fit: sum(len(each.lengths) for each in fit.readings.values())
    ):
        sizes = frozenset(pair for pair in fit.sizes.items() if pair[1] != 1)
        meanings = tuple(fit.readings[each.name].meaning() for each in telling)
        by_meaning.setdefault((sizes, meanings), fit)
    return list(by_meaning.values())


def _is_uniform(request: Request) -> bool:
    """Equal numbers mean the same along the field's own axis as along the samples."""
    if not request.field.may_be_scalar or len(request.parts) > 1:
        return False
    return len(np.unique(request.selection.read())) == 1


def _guesses_parts(fit: _Fit, requests: Sequence[Request]) -> bool:
    named = [each for each in requests if each.placements is None]
    return any(PARTS in fit.readings[each.name].lengths for each in named)


def _shapes(requests: Sequence[Request]) -> str:
    arrays = [each for each in requests if set(each.selection.first.shape) - {1}]
    return ", ".join(each.summary() for each in arrays or requests)


def _sizes_text(sizes: Sizes) -> str:
    return ", ".join(f"{size:,} {noun[:-1] if size == 1 else noun}" for noun, size in sizes.items())


def _doubtful(
    requests: Sequence[Request], fits: list[_Fit], solve: Callable[[Sequence[Request]], list[_Fit]]
) -> list[Request]:
    """The variables whose descriptions single out each fit."""
    differing = [
        each
        for each in requests
        if len({each.spell(fit.readings[each.name]) for fit in fits}) > 1
        or _guesses_parts(fits[0], [each])
    ]

    def settles(fit: _Fit) -> bool:
        pinned = [
            dataclasses.replace(each, placements=[fit.readings[each.name].placement])
            if each in differing
            else each
            for each in requests
        ]
        return len(solve(pinned)) == 1

    if not differing or all(map(settles, fits[:_MOST_OFFERS])):
        return differing
    return [each for each in requests if set(each.selection.first.shape) - {1}]


def _question(requests: Sequence[Request], doubtful: list[Request], fits: list[_Fit]) -> InputError:
    if not doubtful:
        splits = "; or ".join(_sizes_text(fit.sizes) for fit in fits[:_MOST_OFFERS])
        return InputError(
            f"The flattened axes are ambiguous: {_shapes(requests)} could hold {splits}. Add a "
            "variable or a setting that has one of these axes, or reshape the array in Python, "
            "from bitjoule.read_variables."
        )
    offers = "; or ".join(
        " ".join(as_option(each.name, each.spell(fit.readings[each.name])) for each in doubtful)
        + f" ({_sizes_text(fit.sizes)})"
        for fit in fits[:_MOST_OFFERS]
    )
    message = f"The shapes are ambiguous: {_shapes(doubtful)}. Say what you mean: {offers}."
    with_parts = [fit for fit in fits if _guesses_parts(fit, requests)]
    if with_parts:
        message += " The axis c holds the real and imaginary parts."
    if sorted(str(fit.side) for fit in fits if fit not in with_parts) == list(_SIDES):
        message += " Or say --sample-axis first or last (sample_axis= in Python)."
    return InputError(message)


def _no_fit(requests: Sequence[Request], known: Sizes, sample_axis: str | None) -> InputError:
    _check_described(requests, known)
    wanted = ", ".join(f"{each.name} {each.field.layout()}" for each in requests if each.field.axes)
    sizes = f" with {_sizes_text(known)}" if known else ""
    message = f"The shapes do not fit{sizes}: {_shapes(requests)}."
    named = [each for each in requests if each.placements is None]
    undeclared = declared.advice(each.field for each in requests)
    if not named:
        return InputError(
            f"{message} They should be {wanted}. Check the order of the axes.{undeclared} "
            + BEYOND_DESCRIPTIONS
        )
    unfit = [each for each in named if not _best_fits([each], known, sample_axis, None)]
    suspect = (unfit or named)[0]
    example = as_option(suspect.name, f"{suspect.value}[{spell(suspect.field.axes)}]")
    remedy = stacking_advice(suspect) if unfit else ""
    remedy = remedy or f" Correct them, or describe the axes as stored, like {example}."
    return InputError(
        f"{message} They should be {wanted or 'single numbers'}, with any sample axis "
        f"{sample_axis or 'first or last'}.{remedy}{undeclared}"
    )


def _check_described(requests: Sequence[Request], known: Sizes) -> None:
    """Where descriptions leave no choice, name the two variables that disagree."""
    stand_ins = {}
    for each in requests:
        found = _fits([each], {each.name: each.placements or []}, {}, None)
        if len(found) == 1 and not each.field.may_be_scalar:
            sizes = found[0].sizes
            axes = SAMPLES * ("samples" in sizes) + each.field.axes
            stand_ins[each.name] = np.broadcast_to(0, [sizes[AXES[axis][0]] for axis in axes])
    match_axes(stand_ins, {each.name: each.field for each in requests}, known)
