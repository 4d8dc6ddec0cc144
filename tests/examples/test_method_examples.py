import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.mark.parametrize(
    ("method", "printed"),
    [
        ("whispers", "6, 6]\nconverged: True"),
        ("felzenszwalb", "house mouse louse\ntree free\n3 segments"),
        ("pagerank", "home      0.277"),
        ("eigenfaces", "named 60 of 65"),
    ],
)
def test_example(method, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [method])
    runpy.run_path(str(EXAMPLES / f"{method}.py"))
    assert printed in capsys.readouterr().out
    assert (tmp_path / f"{method}.png").exists()
