"""Faults in the middle of an export. Each runs in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.export.interrupted import HANDED_OVER

ROOT = Path(__file__).parents[2]


def run_script(*arguments, prefix=()):
    command = [*prefix, sys.executable, "-m", "tests.export.interrupted", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@pytest.mark.parametrize(
    ("fault", "job"),
    [
        ("kill", "copy"),
        ("kill", "hardlink"),
        ("kill", "symlink"),
        ("kill", "first"),
        ("kill", "tags"),
        ("full", "copy"),
        ("full", "tags"),
    ],
)
def test_a_fault_at_any_file_operation_is_made_good_by_the_rerun(tmp_path, fault, job):
    assert run_script(tmp_path, fault, job)[0] >= 8


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_so_is_one_in_a_zip_an_album_or_a_private_copy(tmp_path, fault):
    assert min(run_script(tmp_path, fault, *HANDED_OVER)) >= 2


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_exports_at_once_end_like_one(tmp_path):
    assert run_script(tmp_path, "together", "copy") == [4]


def test_a_real_full_file_system(tmp_path, may_mount):
    assert run_script(tmp_path, "small", prefix=may_mount)[0] >= 2
