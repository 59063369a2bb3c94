"""The reproductions at toy sizes: every figure is drawn, and claims follow from the data."""

import pytest

import bitjoule as bj
from bitjoule.papers import gmlb, qnn
from bitjoule.papers.claims import write_claims


def run(reproduction, folder, figures):
    claims = [claim for step in reproduction.steps() for claim in step()]
    assert {path.name for path in folder.glob("figure-*")} == {
        f"figure-{number}.{kind}" for number in figures for kind in ("pdf", "png")
    }
    assert write_claims(claims, folder).count("\n") == len(claims) + 2
    return {claim.claim: claim for claim in claims}


def test_gmlb(tmp_path):
    reproduction = gmlb.Reproduction(tmp_path, True, 10)
    # Stand-ins that need no JAX compilation, and whose ranking is known.
    reproduction.samples = 3
    reproduction.methods |= {
        "GMLB": bj.ris.Dual(starts=9),
        "unregulated GMLB": bj.ris.Dual(starts=9),
        "DNN": bj.ris.RandomPhases(),
    }
    claims = run(reproduction, tmp_path, (2, 4, 5, 6, 7))
    assert claims["GMLB over DNN at 20 dB"].holds
    assert claims["GMLB over unregulated GMLB at 20 dB"][3:5] == ("+0.0%", False)


def test_qnn(tmp_path):
    reproduction = qnn.Reproduction(tmp_path, True)
    reproduction.channels, reproduction.long = 22, 2
    claims = run(reproduction, tmp_path, range(4, 10))
    means = bj.load_sweep(tmp_path / "sweep-9-uniform")["value"].mean("sample").values[0, :7]
    measured = claims["Mbit/J below the optimum, -30 to -18 dBW, uniform drops"].measured
    assert float(measured.split()[1].strip(",")) == pytest.approx(
        (means[:, 0] - means[:, 1]).mean() / 1e6, abs=1e-3
    )
    assert not measured.startswith("QNN 0.000")
