"""The budgets' kernels.

Several budgets become one by pricing: tr(Wᴴ Λ W) ≤ level, where Λ and the level are the priced sums
of the budgets' quadratic forms and limits. That is the plain problem on the channel C·Λ^−½. After
each climb, a budget that is overdrawn gets dearer. Each module has:

`load`, `reset` and `update`, as `streams` declares them.
`prepare(model, rows, spent)`: set up Λ, and give the level. `added_noise(model, rows, f, i)`: what
a stream's vector costs beyond ‖v‖². `whiten(model, f, channel, i)`: a row times Λ^−½.
`unwhiten(model, f, uplink, count)`: the reverse, for the derivatives.
`backward(model, rows, spent, elasticity, norm, level)`: the rest of the gradient, given
d merit / d ln level. Returns d merit / d ln spent.
`LIMITS_SURFACE`: whether a budget is the surface's; then `refilled(design)` scales that to fill it.
"""
