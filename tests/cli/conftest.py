import json
import shlex
import sys

import pytest

import bitjoule as bj
from bitjoule.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    bj.ris.rician(samples=3, elements=5, direct_db=0).save("ris.mat")
    (tmp_path / "gains.csv").write_text("90,2\n1,40\n")

    def run(line, code=0):
        monkeypatch.setattr(sys, "argv", ["bitjoule", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main.main()
        out, err = capsys.readouterr()
        assert ending.value.code == code, err
        return err if code == 2 else json.loads(out) if "--json" in line else out

    return run
