"""What the race does with a start. Each module has:

`new(problem)`: its state, `extra`. `uncertainty(model)`: how much more one log value may gain than
another when both are finished. The two below both take `(model, lbfgs, control, search, plan,
extra, …)`.
`refine(…)` climbs from POINT, and gives a value to rank it by. `finish(…, tol)` does the same for a
finalist, and also says whether it converged.
"""

ROUGH_STEPS, REFINING_STEPS = 60, 100
REFINING_ROUNDS, SETTLING_ROUNDS, FINISHING_ROUNDS = 3, 20, 80  # of the multipliers
