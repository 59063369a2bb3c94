"""A first, short climb, which tells a stage whether a start deserves its dearer work."""

from bitjoule.compiled.control import Control
from bitjoule.compiled.jit import inline
from bitjoule.compiled.lbfgs import UNRIVALLED, LbfgsState
from bitjoule.ris.methods.dual.model import Model
from bitjoule.ris.methods.dual.reduced import climb
from bitjoule.ris.methods.dual.stages import ROUGH_STEPS
from bitjoule.ris.methods.dual.starts import Plan, Search


@inline
def rough(model: Model, lbfgs: LbfgsState, control: Control, search: Search, plan: Plan) -> float:
    steps = min(plan.steps, ROUGH_STEPS)
    return climb(model, lbfgs, control, steps, 1e-2, 1, UNRIVALLED)[0]
