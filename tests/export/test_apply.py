"""Faults in the middle of an export. Each runs in a process of its own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
    assert run_script(fault, job, tmp_path)["moments"] >= 8


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_exports_at_once_end_like_one(tmp_path):
    assert run_script("together", "copy", tmp_path)["moments"] == 4


def test_a_real_full_file_system(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    probe = [*private, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, check=False).returncode:
        pytest.skip("needs to mount a small file system in a private namespace")
    assert run_script("small", "copy", tmp_path, prefix=private)["moments"] >= 3
