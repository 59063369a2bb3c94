import numpy as np
import pytest

import bitjoule as bj

PROBLEM = bj.power.multicell(samples=60)
OTHERS = {
    "channels": bj.power.multicell(samples=60, seed=1),
    "order": PROBLEM[::-1],
    "limit": PROBLEM.replace(p_max=0.001),
    "objective": PROBLEM.replace(objective="sum-rate"),
    "consumption": PROBLEM.replace(mu=0.01),
}


def train(problem, labels=None):
    return bj.power.train("qnn", problem, labels=labels, epochs=1)


@pytest.mark.parametrize("other", OTHERS)
def test_labels_of_another_problem_are_refused(other, tmp_path):
    result = bj.power.solve(OTHERS[other])
    result.save(tmp_path / "result.npz")
    for labels in (result, bj.power.load_result(tmp_path / "result.npz")):
        with pytest.raises(bj.InputError, match="another problem"):
            PROBLEM.save(tmp_path / "set.npz", labels)
        with pytest.raises(bj.InputError, match="another problem"):
            train(PROBLEM, labels)
    assert not (tmp_path / "set.npz").exists()
    with pytest.raises(bj.InputError, match="another problem"):
        train(PROBLEM, result.power)


def test_a_stronger_link_that_the_labels_leave_off_is_noticed(tmp_path):
    problem = bj.power.Problem(gains=[[100, 90], [90, 50]])
    result = bj.power.solve(problem)
    assert result.power[1] == 0
    with pytest.raises(bj.InputError, match="differs in gains"):
        problem.replace(gains=[[100, 90], [90, 500]]).save(tmp_path / "set.npz", result)


def test_own_labels_pass_through_files_but_not_overrides(tmp_path):
    problem = PROBLEM.at_each_p_max([0.01, 1])
    problem.save(tmp_path / "problem.mat")
    bj.power.solve(problem).save(tmp_path / "result.h5")
    labels = bj.power.load_result(tmp_path / "result.h5")
    bj.power.load(tmp_path / "problem.mat").save(tmp_path / "set.npz", labels)
    assert train(tmp_path / "set.npz").report.shares["labels"] == pytest.approx(1)
    changed = bj.power.load(tmp_path / "set.npz", p_max=5)
    assert "labels" not in train(changed).report.shares
    with pytest.raises(bj.InputError, match="differs in p_max"):
        changed.save(tmp_path / "changed.npz", labels)
    with pytest.raises(bj.InputError, match="ndarray"):
        problem.save(tmp_path / "bare.npz", labels.power)


def test_shares_are_of_the_optimum_however_poor_the_labels():
    shares = train(PROBLEM, bj.power.solve(PROBLEM, "full-power")).report.shares
    assert shares["labels"] == shares["full-power"] < shares["on-off"]
    assert max(shares.values()) == shares["optimum"] == 1


def test_a_policy_gives_its_shares_by_link():
    policy, problem = train(PROBLEM), PROBLEM.replace(p_max=[1, 0, 1, 1])
    shares = policy.shares(problem)
    assert shares * problem.caps() == pytest.approx(bj.power.solve(problem, policy).power)
    assert not shares[:, 1].any()


def test_multicell_takes_a_noise_in_place_of_its_own():
    thermal = 10 ** ((-174 + 3 - 30) / 10) * 180e3
    same = bj.power.multicell(samples=60, noise=thermal)
    assert bj.power.solve(same).value == pytest.approx(bj.power.solve(PROBLEM).value)
    louder = bj.power.multicell(samples=60, noise="-110dBm")
    assert louder.links().own == pytest.approx(PROBLEM.links().own * thermal / 1e-14)
    with pytest.raises(bj.InputError, match="Leave gains out"):
        bj.power.multicell(gains=np.eye(4))
