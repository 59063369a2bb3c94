"""Two NumPy scripts for the RIS problem. Each takes one sample's `Problem`."""

import numpy as np
import pymanopt
from scipy.optimize import minimize


def _normalised(problem):
    """Links for a budget of 1 and noise of 1, random phases, and zero forcing at those."""
    gain = problem.gain()[0]
    g, h, d = problem.bs_ris, problem.ris_user * gain, problem.direct * gain
    phi = np.exp(2j * np.pi * np.random.default_rng(0).random(problem.elements))
    c = d + (h * phi) @ g
    w = np.linalg.solve(c @ c.conj().T + len(c) * np.eye(len(c)), c).conj().T
    return g, h, d, phi, w / np.linalg.norm(w)


def _rate(received, weights):
    power = np.abs(received) ** 2
    heard = 1 + power.sum(1)
    return weights @ -np.log1p(-power.diagonal() / heard)


def _by_received(received, weights):
    """The rate's derivative by the conjugate of C·W."""
    power = np.abs(received) ** 2
    heard = 1 + power.sum(1)
    factor = np.repeat((1 / heard - 1 / (heard - power.diagonal()))[:, None], len(heard), 1)
    np.fill_diagonal(factor, 1 / heard)
    return weights[:, None] * factor * received


def _wmmse(c, w, weights):
    rate = _rate(c @ w, weights)
    for _ in range(100):
        received = c @ w
        own, heard = received.diagonal(), 1 + (np.abs(received) ** 2).sum(1)
        target = weights * own / (heard - np.abs(own) ** 2)
        load = (target * own.conj()).real / heard
        w = np.linalg.solve(
            (c.conj().T * load) @ c + load.sum() * np.eye(len(w)), c.conj().T * target
        )
        w /= np.linalg.norm(w)
        before, rate = rate, _rate(c @ w, weights)
        if rate - before < 1e-5 * rate:
            break
    return w


def _conjugate_gradient(h, through, around, weights, phi):
    circles = pymanopt.manifolds.ComplexCircle(len(phi))
    on_circles = pymanopt.function.numpy(circles)

    def loss(x):
        return -_rate(around + (h * x) @ through, weights)

    def gradient(x):
        pull = _by_received(around + (h * x) @ through, weights)
        return -2 * np.vecdot(h, pull @ through.conj().T, axis=0)

    task = pymanopt.Problem(circles, on_circles(loss), euclidean_gradient=on_circles(gradient))
    optimiser = pymanopt.optimizers.ConjugateGradient(max_iterations=30, verbosity=0)
    return optimiser.run(task, initial_point=phi).point


def alternating(problem):
    """WMMSE and Pymanopt's conjugate gradient in turn, until a round gains under 0.01%."""
    (g, h, d, phi, w), rate = _normalised(problem), 0
    for _ in range(100):
        w = _wmmse(d + (h * phi) @ g, w, problem.weights)
        phi = _conjugate_gradient(h, g @ w, d @ w, problem.weights, phi)
        before, rate = rate, _rate((d + (h * phi) @ g) @ w, problem.weights)
        if rate - before < 1e-4 * rate:
            break
    return w * np.sqrt(problem.power), np.angle(phi)


def joint(problem):
    """SciPy's L-BFGS on phases and precoder together, with the exact gradient."""
    (g, h, d, phi, w), n = _normalised(problem), problem.elements

    def precoder(x):
        return x[n:].view(complex).reshape(w.shape) / np.linalg.norm(x[n:])

    def loss(x):
        paths, unit = h * np.exp(1j * x[:n]), precoder(x)
        c = d + paths @ g
        received = c @ unit
        pull = _by_received(received, problem.weights)
        by_unit = c.conj().T @ pull
        by_free = (by_unit - np.vdot(unit, by_unit).real * unit) / np.linalg.norm(x[n:])
        by_phase = np.vecdot(paths, pull @ (g @ unit).conj().T, axis=0).imag
        return -_rate(received, problem.weights), -2 * np.concatenate(
            [by_phase, by_free.ravel().view(float)]
        )

    start = np.concatenate([np.angle(phi), np.sqrt(n) * w.ravel().view(float)])
    x = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 3000, "ftol": 1e-7}
    ).x
    return precoder(x) * np.sqrt(problem.power), x[:n]
