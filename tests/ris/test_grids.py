"""A problem knows the shapes of its arrays."""

import numpy as np
import pytest

import bitjoule as bj
from bitjoule.cli.summaries import describe
from bitjoule.core.method import Run
from bitjoule.general.tracing import Skeleton

PROBLEM = bj.ris.geometric(samples=3, elements="2x6", user_antennas=4)


def grids(problem):
    return problem.antenna_grid, problem.element_grid, problem.user_grid


def test_scenarios_know_and_print_them():
    assert grids(PROBLEM) == ((2, 4), (2, 6), (2, 2))
    assert "antenna_grid='2x4', element_grid='2x6'" in repr(PROBLEM)
    assert "antenna_grid 2x4; element_grid 2x6" in describe(PROBLEM)[1]
    for scenario in (bj.ris.rician, bj.ris.moving):
        assert grids(scenario(samples=1, surfaces=2)) == ((1, 4), (1, 32), None)


def test_they_last_as_long_as_their_arrays():
    for same in (PROBLEM[1], PROBLEM[[0, 2]], PROBLEM.replace(phase_bits=1).replace(power=2)):
        assert grids(same) == grids(PROBLEM)
    half = PROBLEM.replace(bs_ris=PROBLEM.bs_ris[:, :6], ris_user=PROBLEM.ris_user[..., :6])
    for changed in (half, PROBLEM.without_surface(), PROBLEM.replace(element_grid=None)):
        assert grids(changed) == ((2, 4), None, (2, 2))
    assert PROBLEM.replace(element_grid="3×4").element_grid == (3, 4)


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".h5"])
def test_they_are_saved(tmp_path, suffix):
    path = tmp_path / f"problem{suffix}"
    PROBLEM.save(path)
    assert grids(bj.ris.load(path)) == grids(PROBLEM)
    assert bj.read_variables(path)["format_version"] == 3
    assert bj.ris.load(path, element_grid="4x3").element_grid == (4, 3)
    assert bj.ris.load(path, bs_ris="none", ris_user="none").element_grid is None


@pytest.mark.parametrize(("grid", "words"), [("5x5", "whole arrays"), (12, "rows and columns")])
def test_a_shape_that_does_not_fit_is_refused(grid, words):
    with pytest.raises(bj.InputError, match=words):
        PROBLEM.replace(element_grid=grid)


def test_they_cost_no_compilation():
    run = Run(0, np.zeros(1, np.int64))
    assert Skeleton.of(PROBLEM, run) == Skeleton.of(PROBLEM.replace(element_grid=(3, 4)), run)


def matched(problem):
    """The best answer for one antenna and one user, with no direct link."""
    return np.ones((1, 1)), -np.angle(problem.ris_user[0] * problem.bs_ris[:, 0])


@pytest.mark.parametrize(("elements", "rows", "columns"), [(64, 8, 8), ("4x16", 4, 16)])
def test_the_beam_is_that_of_the_surfaces_own_rows(elements, rows, columns):
    problem = bj.ris.geometric(
        samples=None,
        antennas=1,
        elements=elements,
        user_positions=[(350, -390, 5)],  # 300 m along the surface, and 400 m in front of it
        kappas="inf",
    )
    phases, beam, _ = bj.plots.surface(problem, bj.ris.solve(problem, matched)).axes
    assert phases.images[0].get_array().shape == (rows, columns)
    assert beam.get_title() == f"Beam pattern of the {rows}×{columns} surface"
    angles, decibels = beam.lines[0].get_data()
    turns = np.outer(np.sin(np.radians(angles)) - 0.6, np.arange(columns)) / 2
    array_factor = abs(np.exp(2j * np.pi * turns).mean(1)) ** 2
    assert 10 ** (decibels / 10) == pytest.approx(array_factor, abs=2e-3)


def test_without_a_surface_the_beam_is_that_of_the_stations_rows():
    problem = bj.ris.geometric(samples=None, user_positions=[(400, -300, 10)], kappas="inf")
    bare = problem.without_surface()
    precoder = bare.direct.conj().T / np.linalg.norm(bare.direct)
    (beam,) = bj.plots.surface(problem, bj.ris.solve(bare, lambda _: (precoder, []))).axes
    angles, decibels = beam.lines[0].get_data()
    assert beam.get_title() == "Beam pattern of the 2×4 base station"
    assert angles[decibels.argmax()] == pytest.approx(np.degrees(np.arcsin(-0.6)), abs=0.2)
    assert decibels[np.argmin(abs(np.sin(np.radians(angles)) + 0.1))] < -40  # a null of four
