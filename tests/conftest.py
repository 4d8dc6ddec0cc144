"""Fixtures for what a bare machine lacks. They skip there, and fail in the project's own CI."""

import importlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from examples.make_sample import make_album
from facefold import Library

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# By hand: pytest --hypothesis-profile explore
settings.register_profile(
    "explore", settings.get_profile("seeded"), derandomize=False, max_examples=1000
)
settings.load_profile("seeded")


class Album(NamedTuple):
    folder: Path
    truth: dict
    """Each photo's subjects, from left to right."""


def lacking(what):
    pytest.skip(f"needs {what}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FACEFOLD_TEST_EVERYTHING"):
        report.outcome, report.longrepr = "failed", f"this run may not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test reaches the user's library or the real hub."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEFOLD_LIBRARY", str(tmp_path_factory.mktemp("default-library")))
        patch.setenv("FACEFOLD_CACHE", str(tmp_path_factory.mktemp("model-cache")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.delenv("FACEFOLD_MODEL", raising=False)
        yield


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        lacking("the test photos in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def models():
    if not (SHARED / "models").is_dir():
        lacking("the test models in ../shared/models")
    return SHARED / "models"


@pytest.fixture(scope="session")
def pack_folder(models):
    return models / "yunet-mobilefacenet"


@pytest.fixture(scope="session")
def exiftool():
    return shutil.which("exiftool") or lacking("exiftool")


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or lacking("chromium")


@pytest.fixture(scope="session")
def peer():
    """Imports a module of the `peers` dependency group."""

    def load(name):
        try:
            return importlib.import_module(name)
        except ImportError:
            return lacking(f"{name}, from the peers group")

    return load


@pytest.fixture(scope="session")
def album(tmp_path_factory):
    """Four ORL subjects, five portraits each, and two group pictures. Tests change only copies."""
    folder = tmp_path_factory.mktemp("album") / "photos"
    return Album(folder, make_album(folder, people=4, photos_each=5, groups=2))


@pytest.fixture(scope="session")
def _grouped(album, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grouped") / "library"
    with Library(folder, model="dlib") as library:
        library.scan(album.folder)
        library.group()
    return folder


@pytest.fixture
def library(_grouped, tmp_path):
    """The album, scanned with the dlib pack and grouped."""
    with Library(shutil.copytree(_grouped, tmp_path / "library")) as library:
        yield library


@pytest.fixture
def may_mount(tmp_path):
    """The words to put before a command whose mounts nobody else sees."""
    private = ["unshare", "--map-root-user", "--mount"]
    probe = [*private, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, check=False).returncode:
        pytest.skip("needs to mount a small file system in a private namespace")
    return private
