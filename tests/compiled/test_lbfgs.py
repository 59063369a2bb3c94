"""The compact form of L-BFGS against the textbook's update of a whole matrix."""

import numpy as np
import pytest

from bitjoule.compiled.control import new_control
from bitjoule.compiled.jit import entry, inner
from bitjoule.compiled.lbfgs import GRADIENT, MEMORY, POINT, SCALE, UNRIVALLED, ascent, new_lbfgs

CURVATURES = np.geomspace(0.002, 1.5, 16)  # no full step overshoots, so none is cut back
SCALES = np.linspace(1, 0.6, 16)


@inner
def _dome(model, rows):
    value = 0.0
    for i in range(16):
        rows[GRADIENT, i], rows[SCALE, i] = -CURVATURES[i] * rows[POINT, i], SCALES[i]
        value += 0.5 * rows[GRADIENT, i] * rows[POINT, i]
    return value


_ascend = ascent(_dome)


@entry
def _climb(lbfgs, control, steps, rival):
    return _ascend(None, lbfgs, control, steps, 1e-8, rival)


def climb(steps, rival=UNRIVALLED, lbfgs=None):
    lbfgs, control = lbfgs or new_lbfgs(16, float), new_control(np.zeros(1, np.int64), 1, 500)
    lbfgs.rows[POINT] = 1
    _, converged = _climb(lbfgs, control, steps, rival)
    return lbfgs.rows[POINT].copy(), converged, control.cursor[1]


def textbook(steps):
    point, moves = np.ones(16), []
    for _ in range(steps):
        inverse = np.diag(SCALES)
        if moves:
            change = CURVATURES * moves[-1]
            inverse *= moves[-1] @ change / (change @ inverse @ change)
        for move in moves[-MEMORY:]:
            weighted = move / (move @ (CURVATURES * move))
            left = np.eye(16) - np.outer(weighted, CURVATURES * move)
            inverse = left @ inverse @ left.T + np.outer(weighted, move)
        moves.append(-inverse @ (CURVATURES * point))
        point = point + moves[-1]
    return point


@pytest.mark.parametrize("steps", [1, 3, 6, MEMORY + 5])
def test_steps_are_the_textbook_ones(steps):
    used = new_lbfgs(16, float)
    climb(30, lbfgs=used)
    assert climb(steps + 1, lbfgs=used)[0] == pytest.approx(textbook(steps), abs=1e-10)


def test_it_gives_up_only_on_a_rival_above_its_top():
    _, converged, steps = climb(500, rival=-1e-3)
    _, converged_behind, steps_behind = climb(500, rival=0.5)
    assert converged
    assert not converged_behind
    assert steps_behind < steps / 2
