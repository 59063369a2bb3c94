"""The recipe in docs/real-surfaces.md. It runs only where Sionna RT is installed."""

import numpy as np
import pytest

import bitjoule as bj

rt = pytest.importorskip("sionna.rt")


def test_free_space_has_friis_gains_and_true_phases():
    from examples.sionna_scene import facing_all, panel, ris_problem

    scene, wavelength = rt.load_scene(), 299_792_458 / 1e9
    scene.frequency = 1e9
    station, surface, users = [0, 0, 5], [40, 30, 5], [[70, -10, 5], [20, -20, 5]]
    problem = ris_problem(scene, station, surface, users, (1, 2), (1, 3), power=1, noise=1e-12)

    def places(centre, columns, facing=0):
        along = np.asarray(panel(1, columns).positions(wavelength))[1]
        return centre + along[:, None] * [-np.sin(facing), np.cos(facing), 0]

    elements = places(surface, 3, facing_all(surface, [station, *users]))

    def friis(ends, sources, frequency=1e9):
        distance = np.linalg.norm(np.asarray(ends)[:, None] - sources, axis=-1)
        cycles = distance * frequency / 299_792_458
        return wavelength / (4 * np.pi * distance) * np.exp(-2j * np.pi * cycles)

    assert problem.bs_ris == pytest.approx(friis(elements, places(station, 2)), rel=0.03)
    assert problem.ris_user == pytest.approx(friis(users, elements), rel=0.03)
    assert problem.direct == pytest.approx(friis(users, places(station, 2)), rel=0.03)

    offsets = [-1e6, 0, 2e6]
    wide = ris_problem(
        scene, station, surface, users, (1, 2), (1, 3), (1, 2), offsets, power=1, noise=1e-12
    )
    assert (wide.carriers, wide.user_antennas) == (3, 2)
    for f, offset in enumerate(offsets):
        expected = friis(elements, places(station, 2), 1e9 + offset)
        assert wide.bs_ris[f] == pytest.approx(expected, rel=0.03)
        for k, user in enumerate(users):
            expected = friis(places(user, 2), elements, 1e9 + offset)
            assert wide.ris_user[f, k] == pytest.approx(expected, rel=0.03)
            expected = friis(places(user, 2), places(station, 2), 1e9 + offset)
            assert wide.direct[f, k] == pytest.approx(expected, rel=0.03)


def test_the_surface_faces_everyone_and_sends_nothing_backwards():
    from examples.sionna_scene import facing_all, panel, trace

    assert facing_all([0, 0, 9], [[1, 1, 0], [-1, 1, 0], [0, 5, 0]]) == pytest.approx(np.pi / 2)
    with pytest.raises(bj.InputError, match="surround"):
        facing_all([0, 0, 9], [[1, 1, 0], [-1, 1, 0], [0, -5, 0]])
    ends = [[0, 9, 0], [0, -9, 0]]
    heard = trace(rt.load_scene(), [0, 0, 0], panel(1, 1, "front"), ends, panel(1, 1), np.pi / 2)
    assert heard.any((0, 2, 3)).tolist() == [True, False]
