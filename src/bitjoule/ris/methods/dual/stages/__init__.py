"""What the race does with a roughly climbed point. Each module has:

`new(problem)`: its state, `extra`. `kernels(parts)`: the two below, which both take
`(model, lbfgs, control, search, plan, extra, …)`.
`refine(…, value)` gives a value to rank POINT by. `finish(…, tol)` does the same for a finalist,
and also says whether it converged.
"""

ROUGH_STEPS, REFINING_STEPS = 60, 100
REFINING_ROUNDS, FINISHING_ROUNDS = 3, 40  # of the multipliers
