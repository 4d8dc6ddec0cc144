"""An export says so when OUT is not what was asked for."""

import shutil

import pytest

from facefold.errors import ExportError, InputError
from facefold.export.audience import Audience


def test_out_is_made_but_not_its_parents(shelf, tmp_path):
    shelf.add("one.jpg", 1)
    shelf.out = tmp_path / "usb" / "out"
    for dry_run in (True, False):
        with pytest.raises(ExportError, match=r"there is no folder .*usb. Plug in"):
            shelf.export(dry_run=dry_run)
    assert not shelf.out.parent.exists()


def test_nothing_is_exported_into_another_programs_library(shelf, tmp_path):
    shelf.add("one.jpg", 1)
    shelf.out = tmp_path / "Mine.photoslibrary" / "out"
    shelf.out.parent.mkdir()
    with pytest.raises(InputError, match="another program manages"):
        shelf.export()


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("second", ["copy", "symlink"])
@pytest.mark.parametrize("first", [None, "symlink"])
def test_unplugged_originals_fail_an_export_that_lacks_them(shelf, first, second, renamed):
    shelf.add("one.jpg", 1)
    shelf.add("two.jpg", 1)
    if first:
        shelf.export(mode=first)
    away = shelf.photos.rename(shelf.photos.with_name("away"))
    shelf.names[1] = "Anna" if renamed else None
    report = shelf.export(mode=second)
    assert (report.exported, report.not_exported, report.folders) == (0, 2, {})
    assert report.failure.startswith("2 of 2 photos could not be exported, because originals")
    away.rename(shelf.photos)
    assert shelf.export(mode=second).failure is None
    assert sorted(shelf.tree().values()) == sorted(shelf.tree(shelf.photos).values())


def test_copies_that_are_there_need_no_originals(shelf):
    shelf.add("one.jpg", 1)
    shelf.export()
    shutil.rmtree(shelf.photos)
    assert (shelf.export().failure, shelf.export().exported) == (None, 1)
    assert len(shelf.export(mode="symlink").kept) == 1


@pytest.mark.parametrize("litter", [".DS_Store", "Thumbs.db", "desktop.ini", "._one.jpg"])
def test_a_file_managers_litter_does_not_keep_a_folder_alive(shelf, litter):
    shelf.add("one.jpg", 1, 2)
    shelf.export()
    for name in (f"Person 1/{litter}", f"Person 2/{litter}", "Person 2/notes.txt"):
        (shelf.out / name).write_text("x")
    shelf.names = {1: "Anna", 2: "Bo"}
    shelf.export()
    assert not (shelf.out / "Person 1").exists()
    assert sorted(shelf.tree(shelf.out / "Person 2")) == sorted([litter, "notes.txt"])


def test_each_photo_that_is_left_out_is_counted_for_its_reason(shelf):
    shelf.add("hills.jpg")
    shelf.add("unnamed.jpg", 3, once=True)
    shelf.add("suggested.jpg", 2)
    hidden, selfie, both = shelf.add("h.jpg"), shelf.add("selfie.jpg", 1), shelf.add("b.jpg", 1, 2)
    child = shelf.add("child.jpg", 1, 4)
    shelf.names = {1: "Anna", 2: "Bo", 4: "Kid"}
    report = shelf.export(
        audience=Audience(
            only="confirmed",
            confirmed={(photo, 1) for photo in shelf.hashes(selfie, both, child)},
            withheld=shelf.hashes(child),
            references=shelf.hashes(selfie),
            hidden=shelf.hashes(hidden),
            expected={1: "Anna", 2: "Bo"},
        )
    )
    assert list(shelf.tree()) == ["Anna/b.jpg"]
    counts = report.without_people, report.hidden, report.withheld, report.references
    assert (counts, report.not_chosen, report.got_nothing) == ((1, 1, 1, 1), 2, ("Bo",))


def test_a_withheld_photo_that_cannot_be_removed_fails_the_export(shelf):
    child = shelf.add("child.jpg", 1, 2)
    shelf.export()
    child.unlink()
    report = shelf.export(audience=Audience(withheld=shelf.hashes(child)))
    assert report.failure.startswith("2 files with photos that must go to nobody")
    assert len(shelf.tree()) == 2
