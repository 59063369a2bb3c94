"""What an expert writes for a new model: JAX's gradient, and SciPy from one start."""

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize


def _surface(one):
    """The number of free reals, and the map from those to coefficients."""
    N, size = one.elements, one.group
    if one.surface == "star":

        def star(free):
            front, back, split = free.reshape(3, N)
            return jnp.exp(1j * jnp.stack([front, back])) * jnp.stack(
                [jnp.cos(split), jnp.sin(split)]
            )

        return 3 * N, star
    if one.surface == "beyond-diagonal":

        def blocks(free):
            real, imag = free.reshape(2, -1, size, size)
            unitary = jnp.linalg.qr(real + 1j * imag)[0]
            return unitary @ unitary.mT

        return 2 * N * size, blocks
    if one.surface == "active":
        return 2 * N, lambda free: free[:N] + 1j * free[N:]
    return N, lambda free: jnp.exp(1j * free)


def script_for(one):
    """A method for problems of this one's kind and sizes. Its first call compiles."""
    F, K, R, D, M = one.shape
    N, (count, coefficients) = one.elements, _surface(one)
    least, fairest = one.objective == "least-power", one.objective == "max-min"

    def answer(x, G):
        W, phi = (
            (x[: F * M * K * D] + 1j * x[F * M * K * D : -count - 1]),
            coefficients(x[-count - 1 : -1]),
        )
        W = W.reshape(F, M, K * D)
        if one.antenna_power is not None:
            W *= jnp.sqrt(one.antenna_power / (abs(W) ** 2).sum((0, 2)))[:, None]
        else:  # the last unknown is the logarithm of the least power, or the least rate
            W *= jnp.sqrt(jnp.exp(x[-1]) if least else one.power) / jnp.linalg.norm(W)
        if one.surface == "active":
            arriving = (abs(G @ W) ** 2).sum((0, 2)) + F * one.surface_noise
            phi *= jnp.sqrt(one.surface_power / (arriving @ abs(phi) ** 2))
        return W, phi

    def figures(x, G, H):
        """The cost, and then what must not be negative."""
        W, phi = answer(x, G)
        if one.surface == "beyond-diagonal":
            through = jnp.einsum("fkrgi,gij->fkrgj", H.reshape(F, K, R, *phi.shape[:2]), phi)
        else:
            through = H * (phi[one.sides.astype(int), None] if one.surface == "star" else phi)
        through = through.reshape(F, K, R, N)
        heard = through @ (G @ W)[:, None]
        others = heard * (np.arange(K)[:, None, None] != np.arange(K * D) // D)
        noise = np.reshape(one.noise, (-1, 1, 1)) * np.eye(R)
        noise = noise + (
            one.surface_noise * through @ through.conj().mT if one.surface_noise else 0
        )
        total, unwanted = (noise + each @ each.conj().mT for each in (heard, others))
        rates = (_log_det(total) - _log_det(unwanted)).mean(0) / np.log(2)
        if fairest:
            return jnp.r_[-x[-1], rates - x[-1]]
        if least:
            return jnp.r_[x[-1], jnp.log(rates / one.min_rate) - 1e-6]
        fair = one.objective == "proportional-fair"
        return -(jnp.log(rates) if fair else rates).sum(keepdims=True)

    flat, slopes, final = jax.jit(figures), jax.jit(jax.jacrev(figures)), jax.jit(answer)
    both = jax.jit(jax.value_and_grad(lambda *arguments: figures(*arguments)[0]))

    def script(sample):
        x = np.r_[np.random.default_rng(0).normal(size=2 * F * M * K * D + count), 0]
        with jax.enable_x64(True):
            G = jnp.asarray(sample.bs_ris.reshape(F, N, M))
            H = jnp.asarray(sample.ris_user.reshape(F, K, R, N))
            settings = {"method": "L-BFGS-B", "options": {"maxiter": 3000, "ftol": 1e-7}}
            if least or fairest:
                floors = {
                    "type": "ineq",
                    "fun": lambda x: np.array(flat(x, G, H))[1:],
                    "jac": lambda x: np.array(slopes(x, G, H))[1:],
                }
                bounds = [(None, None)] * (len(x) - 1) + [(-30, 30)]
                settings |= {"method": "SLSQP", "constraints": floors, "bounds": bounds}
            x = minimize(lambda x: tuple(map(np.array, both(x, G, H))), x, jac=True, **settings).x
            W, phi = map(np.array, final(x, G))
        precoder = W.reshape(sample.shape_of(sample.VARIABLES["precoder"]))
        return precoder, np.angle(phi) if one.surface == "passive" else phi

    return script


def _log_det(matrices):
    """By elimination, which for matrices this small is quicker than LAPACK."""
    total = jnp.log(matrices[..., 0, 0].real)
    if matrices.shape[-1] == 1:
        return total
    rest = (
        matrices[..., 1:, 1:]
        - matrices[..., 1:, :1] * matrices[..., :1, 1:] / matrices[..., :1, :1]
    )
    return total + _log_det(rest)
