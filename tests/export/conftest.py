import shutil
import subprocess

import pytest

from tests.export.shelf import Shelf


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path)


@pytest.fixture
def may_mount(tmp_path):
    """The words to put before a command whose mounts nobody else sees."""
    private = ["unshare", "--map-root-user", "--mount"]
    probe = [*private, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, check=False).returncode:
        pytest.skip("needs to mount a small file system in a private namespace")
    return private
