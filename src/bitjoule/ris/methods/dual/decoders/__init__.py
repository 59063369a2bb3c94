"""How one carrier's dual uplink is solved, for its first `count` rows. Each module has:

`new(shape)`: its state. `set_rates(model, link, count, loudest)` and `differentiate(model, link,
count)`: as in `kernels.uplink`. `separate(model, rows)`: as `streams` declares it.
"""
