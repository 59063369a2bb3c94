"""The recipe in docs/real-surfaces.md. It runs only where Sionna RT is installed."""

import numpy as np
import pytest

rt = pytest.importorskip("sionna.rt")


def test_free_space_has_friis_gains_and_true_phases():
    from examples.sionna_scene import panel, ris_problem

    scene, wavelength = rt.load_scene(), 299_792_458 / 1e9
    scene.frequency = 1e9
    station, surface, users = [0, 0, 5], [40, 30, 5], [[70, -10, 5], [10, 70, 5]]
    problem = ris_problem(scene, station, surface, users, (1, 2), (1, 3), power=1, noise=1e-12)

    def places(centre, columns):
        return np.add(centre, np.asarray(panel(1, columns).positions(wavelength)).T)

    def friis(ends, sources):
        distance = np.linalg.norm(np.asarray(ends)[:, None] - sources, axis=-1)
        return wavelength / (4 * np.pi * distance) * np.exp(-2j * np.pi * distance / wavelength)

    assert problem.bs_ris == pytest.approx(friis(places(surface, 3), places(station, 2)), rel=0.03)
    assert problem.ris_user == pytest.approx(friis(users, places(surface, 3)), rel=0.03)
    assert problem.direct == pytest.approx(friis(users, places(station, 2)), rel=0.03)
