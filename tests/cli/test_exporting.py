"""Exports, albums and `update`, as a user types them."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.export.shelf import unzipped


@pytest.fixture
def typed(command, library):
    return lambda *words: command(*words, "--library", library.folder)


def test_unplugged_originals_fail_and_are_marked(typed, library, album, tmp_path):
    photos = shutil.copytree(album.folder, tmp_path / "photos")
    library.scan(photos)
    library.forget_path(album.folder)
    assert typed("export", tmp_path / "out", "--link", "symbolic")[0] == 0
    shutil.rmtree(photos)
    for words in (
        ("export", tmp_path / "out"),
        ("sort", photos, tmp_path / "new"),
        ("find", 1, "--export", tmp_path / "album"),
        ("update",),
    ):
        code, _, errors = typed(*words)
        assert (code, errors[:7], "drive" in errors.splitlines()[0]) == (1, "error: ", True)
    assert all(line.endswith(".jpg (unplugged)") for line in typed("find", 1)[1].splitlines())


def test_a_delivery_says_who_got_nothing_and_sort_keeps_its_options(
    typed, library, album, tmp_path
):
    for person, name in enumerate(["Anna", "Bo", "Cy"], 1):
        library.name(person, name)
    shared = library.find("Anna", without="Bo")
    library.draw(library.find("Bo")[0].id, (0, 0, 9, 9), "Dee")
    out = tmp_path / "out"
    code, said, _ = typed("export", out, "--zip", "--only", "named", "--without", "Bo")
    assert (code, "2 zips" in said, "may show Bo" in said) == (0, True, True)
    assert said.endswith("Got nothing: 1 person.\n  Dee\n")
    assert len(unzipped(out / "Anna.zip")) == len(shared)
    before = sorted(out.iterdir())
    assert typed("sort", album.folder, out)[0] == 0
    assert sorted(out.iterdir()) == before
    assert "Nobody gained photos" in typed("update")[1]
    assert f"Export   {out}" in typed("status")[1]


def test_a_drive_that_is_really_unmounted(library, may_mount, tmp_path):
    script = [sys.executable, "-m", "tests.export.unplugging", library.folder, tmp_path]
    subprocess.run([*may_mount, *script], check=True, cwd=Path(__file__).parents[2])
