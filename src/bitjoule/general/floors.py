"""All floors of a traced design, side by side."""

from collections.abc import Sequence

import jax.numpy as jnp

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.parts import Constraint


def _joined(design: BaseDesign, parts: list[Tensor]) -> Tensor:
    rows = [jnp.broadcast_to(part, (len(design), part.shape[-1])) for part in parts]
    return jnp.concatenate([jnp.zeros((len(design), 0)), *rows], 1)


def slacks(design: BaseDesign, floors: Sequence[Constraint]) -> Tensor:
    return _joined(design, [floor.slack(design) for floor in floors])


def slack_scales(design: BaseDesign, floors: Sequence[Constraint]) -> Tensor:
    """Positive, and at least each slack's size, so that a relative slack lies within ±1."""
    own = _joined(design, [floor.scale(design) for floor in floors])
    return jnp.maximum(own, jnp.abs(jnp.nan_to_num(slacks(design, floors)))) + 1e-100
