"""The surface's kernels. Each module mirrors a `Surface`, on the same free numbers:

`new(problem, dtype)`: its state. `places(problem)`: where the free numbers lie in a point, and the
room that they take. `laid_out(problem, links)`: the links as it wants them packed.
`load(model, s)`: set up a sample. `begin(model, rows)`: tidy the point before a climb.
`forward(model, rows)`: the coefficients. `backward(model, rows)`: the gradient and the scale.
`shake(model, rows, random, reach)`: move at random, by angles up to `reach`.
`IS_FLAT`: whether steps gain little long before the top, so that the last climb must go on further.
"""
