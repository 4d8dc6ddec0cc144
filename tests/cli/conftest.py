import sys

import pytest

from facefold.cli import main


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs a command in this process, and returns its exit status, output and errors."""

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["facefold", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command
