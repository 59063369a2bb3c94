"""The objectives' kernels. Each module mirrors an `Objective`:

`new(problem, at)`: its state. `size(problem)`: its multipliers in a point, which start at `at`.
`charges(problem)`: for each sample, whether spending costs it anything.
`load(model, s, peak)`: set up a sample whose best SNR is `peak`, and give a first power to spend.
`merit(model, rows, spent)`: the merit, and what that loses by ln spent. It sets SLOPE and BEND.
`rising(problem, rates)`: which rates take up the power that the floors leave over, in proportion.
`HAS_MULTIPLIERS`: if true, it also has `reset` and `update` as for the floors.
"""
