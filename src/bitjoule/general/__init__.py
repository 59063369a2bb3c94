"""The solver for any differentiable problem. Only `method` and `coordinates` do without JAX."""
