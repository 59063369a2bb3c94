import numpy as np
import pytest
from scipy.io import savemat

import bitjoule as bj
from bitjoule.files.read import read_fields
from tests.files.writers import cell


def test_solve_and_evaluate_agree_with_the_library(run):
    settings = "--power 30dBm --noise -10dBm --weights 1,2,1,1"
    record = run(
        f"ris solve ris.mat {settings} --option starts=4 --seed 2 -o out.csv --plot beam.png "
        "--convergence steps.svg --json"
    )
    problem = bj.ris.load("ris.mat", power=1, noise=1e-4, weights=[1, 2, 1, 1])
    assert record["value"] == pytest.approx(
        bj.ris.solve(problem, bj.ris.Dual(starts=4), seed=2).value
    )
    assert record["written"] == ["out.csv", "beam.png", "steps.svg"]
    assert run(f"ris evaluate ris.mat out.csv {settings} --json")["mean"] == pytest.approx(
        record["mean"]
    )
    assert "no: the precoder spends more" in run("ris evaluate ris.mat out.csv --power 1mW")
    assert (
        run(f"ris solve ris.mat {settings} --start out.csv --json")["mean"]
        >= record["mean"] * 0.9999
    )


def test_evaluate_reads_anyones_answer(run):
    result = bj.ris.solve(bj.ris.load("ris.mat"), "random")
    savemat("theirs.mat", {"W": result.precoder.T, "Phases": result.phases.T})
    assert run("ris evaluate ris.mat theirs.mat --precoder 'W[k,m,s]' --json")[
        "value"
    ] == pytest.approx(result.value)


def test_evaluate_asks_for_a_missing_variable_and_knows_no_ris(run):
    savemat("theirs.mat", {"precoder": bj.ris.solve(bj.ris.load("ris.mat"), "random").precoder[0]})
    assert '--phases "NAME[n]"' in run("ris evaluate ris.mat theirs.mat", 2)
    solved = run("ris solve ris.mat -m no-ris -o bare.csv --json")
    assert run("ris evaluate ris.mat bare.csv --json")["mean"] == pytest.approx(solved["mean"])


def test_the_summary_says_which_settings_came_from_the_file(run):
    savemat("a.mat", {"gains": np.eye(2), "noise": 0.5, "mu": 2, "p_max": 3})
    assert "From file mu, noise\n" in run("power solve a.mat -m selfish --p-max 1")
    taken = run("power compare a.mat -m selfish --json")["from_file"]
    assert sorted(taken) == ["mu", "noise", "p_max"]
    assert "From file no settings\n" in run("power solve gains.csv -m selfish")


def test_the_summary_says_what_was_honoured_and_what_was_set_aside(run, tmp_path):
    (tmp_path / "a.csv").write_text("Office 3\nGains (dB)\nA,10,0\nB,0,20\nMean,5,10\n")
    said = run("power solve a.csv -m selfish")
    assert "Read      gains by 'Gains (dB)', as --db\nSet aside 'Office 3', 'Mean'\n" in said
    assert run("power solve a.csv -m selfish --json")["set_aside"] == ["Office 3", "Mean"]


def test_single_quotes_as_cmd_passes_them(run, tmp_path):
    (tmp_path / "rows.csv").write_text("-9.5,20,30,-7\n")
    rest = "--db --losses --json -m"
    quoted = run(f"""power solve rows.csv --gains "'table[s,(r" "t)]'" {rest} "'selfish'" """)
    gains = 10 ** np.array([[0.95, -2], [-3, 0.7]])
    assert quoted["mean"] == pytest.approx(
        bj.power.solve(bj.power.Problem(gains=gains), "selfish").value
    )


def test_a_file_that_a_description_names_is_never_replaced(run):
    np.savez("other.npz", H=np.eye(2))
    assert "input file" in run("power solve gains.csv --gains other.npz:H[r,t] -o other.npz", 2)


def test_every_description_that_inspect_offers_loads(run):
    row = np.ones((1, 4))
    variables = {"C": cell([cell([{"h": row}] * 2)] * 3), "P": np.ones((3, 1, 4, 2)), "T": "text"}
    savemat("a.mat", variables | {"X": np.ones((18, 9)), "U": cell([row, np.eye(2)])})
    shown = run("inspect a.mat")
    for words in ("X  real (18, 9)", '"X[s,(r t)]"', '"C{s}{k}.h[m]"', '"P[k,m,c]"', '"U{1}[r,t]"'):
        assert words in shown
    for variable in run("inspect a.mat --json")["variables"]:
        for kind, by_field in variable["descriptions"].items():
            fields = getattr(bj, kind).Problem.FIELDS
            for name, descriptions in by_field.items():
                for each in descriptions:
                    assert read_fields("a.mat", fields, {name: each}, needed=())[name].size


def test_a_users_objective_and_constraints_are_imported(run, tmp_path):
    (tmp_path / "own.py").write_text(
        "def first(design):\n    return design.rates[0]\n"
        "def thrifty(design):\n    return 0.5 - design.power[1]\n"
    )
    np.savez("answer.npz", power=[1.0, 1.0])
    record = run(
        "power evaluate gains.csv answer.npz --objective own:first --constraints own:thrifty --json"
    )
    assert record["value"] == pytest.approx(np.log2(1 + 90 / 3))
    assert (record["feasible"], record["mean"], record["unit"]) == (False, None, "")


def test_compare_takes_a_users_function(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def half(problem):\n    return problem.p_max / 2\ndef bad(problem):\n    return 1 / 0\n"
    )
    rows = run(
        "power compare gains.csv -m 'global(tol=1e-2, max_boxes=9),mine:half' -m selfish --watts "
        "5 --json"
    )["rows"]
    assert [row["method"] for row in rows] == ["global(tol=0.01, max_boxes=9)", "half", "selfish"]
    assert rows[1]["mean"] == pytest.approx((np.log2(1 + 45 / 2) + np.log2(1 + 20 / 1.5)) / 3)
    assert "bad failed: ZeroDivisionError" in run(
        "power compare gains.csv -m mine.py:bad -m selfish", 1
    )


def test_generate_label_train_and_apply(run):
    run("power generate -o set.h5 --samples 30 --users 3 --each-p-max -20dBW:0dBW:3")
    problem = bj.power.load("set.h5")
    assert problem.p_max[:3, 0] == pytest.approx([0.01, 0.1, 1])
    assert (
        "labels"
        in run(
            "power train set.h5 -o policy.npz --method qnn --epochs 2 --widths 4,2 --plot "
            "cost.pdf --json"
        )["shares"]
    )
    assert (
        run("power solve set.h5 --method policy.npz --option polish=true --json")["method"]
        == "qnn+local"
    )
    assert "input file" in run("power solve set.h5 --method policy.npz -o policy.npz", 2)


def test_uncertified_samples_are_counted(run):
    run("power generate -o set.npz --samples 3 --users 15 --no-labels")
    assert "3 not certified" in run("power solve set.npz --option max_boxes=2")


def test_generate_asks_about_users_behind_the_surface_and_prints_the_shapes(run):
    line = "ris generate -o near.npz --scenario geometric --option ris_position=[50,2,5]"
    assert "--behind" in run(line, 2)
    assert "antenna_grid 2x4; element_grid 8x8" in run(f"{line} --behind reached")
    assert bj.ris.load("near.npz").ris_user.all()


def test_compare_runs_a_method_on_a_changed_problem(run):
    methods = "full-power,full-power(min_rate=none, p_max=2W)"
    record = run(f"power compare gains.csv --objective sum-rate --min-rate 5 -m '{methods}' --json")
    floored, free = record["rows"]
    assert (floored["feasible"], free["changes"]) == (0, "min_rate=none, p_max=2W")
    assert 2 ** free["mean"] == pytest.approx((1 + 180 / 5) * (1 + 80 / 3))


def test_generate_passes_scenario_options(run):
    run(
        "ris generate -o near.npz --scenario geometric --samples 2 --elements 2x3 --frequency "
        "28GHz --noise -80dBm --option 'user_centre=[9, 0, 1]' --seed 4"
    )
    assert (
        bj.ris.load("near.npz").digest()
        == bj.ris.geometric(
            samples=2,
            elements=(2, 3),
            frequency=28e9,
            noise="-80dBm",
            user_centre=(9, 0, 1),
            seed=4,
        ).digest()
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ris solve nothing.mat", "does not exist"),
        ("inspect nothing.mat", "does not exist"),
        ("ris solve ris.mat --power 3dB", "unknown unit"),
        ("ris solve ris.mat --method duel", "Did you mean 'dual'"),
        ("ris solve ris.mat --option strats=1", "Did you mean 'starts'"),
        ("ris solve ris.mat --method nowhere:f", "Cannot import"),
        ("ris solve ris.mat -o ris.mat", "input file"),
        ("ris solve nothing.mat -o missing/out.mat", "folder"),
        ("ris solve nothing.mat -o out.xlsx", ".csv"),
        ("ris generate -o x.npz --frequency 1GHz", "rician parameter"),
        ("ris generate -o x.npz --samples 99999999 --elements 99999", "limit"),
        ("power solve gains.csv --p-circuit 0", "p_circuit is 0"),
        ("power solve gains.csv --p-max -1", "dBm"),
        ("power solve gains.csv --constraints thrifty", "module:function"),
        ("power solve gains.csv --extras level", "Name one of"),
        ("power solve gains.csv --extras 2x=1", "letters"),
        ("power generate -o x.npz --p-max 1 --each-p-max 1,2", "--each-p-max"),
        ("power generate -o x.npz --scenario d3d", "Did you mean 'd2d'"),
        ("ris solve ris.mat --carriers 7", "7 carriers"),
        ("ris solve ris.mat --surface star", "sides"),
        ("ris evaluate ris.mat ris.mat --phases a[n] --coefficients b[n]", "alone"),
        ("power train gains.csv -o p.npz", "Too few"),
        ("sweep gains.csv -o out", "TOML"),
        ("reproduce gmbl -o out", "Did you mean 'gmlb'"),
    ],
)
def test_bad_input_is_one_line_and_harms_nothing(run, tmp_path, line, words):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    message = run(line, 2)
    assert words in message
    assert message.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
