import errno
import os
import shutil
from contextlib import closing

import pytest

from facefold.catalog.ledger import Ledger
from facefold.errors import ExportError
from facefold.export import output_folder, safety
from tests.export.shelf import Shelf


def edit_keeping_size_and_date(path):
    status = path.stat()
    path.write_bytes(path.read_bytes().upper())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def at_export(action):
    """A progress callback that acts between the plan and its first step."""
    return lambda stage, done, _: action() if (stage, done) == ("Exporting", 0) else None


@pytest.mark.parametrize("edit", [lambda path: path.write_text("crop"), edit_keeping_size_and_date])
def test_an_edited_file_stays_with_its_sidecar(shelf, edit):
    one = shelf.add("one.jpg", 1)
    one.with_name("one.jpg.xmp").write_text("stars")
    shelf.export()
    edit(shelf.out / "Person 1/one.jpg")
    before = shelf.tree()
    shelf.export(mode="symlink")
    shelf.regroup(one)
    assert [kept.reason for kept in shelf.export().kept] == [safety.EDITED]
    assert shelf.tree() == before


def test_an_edited_sidecar_is_not_overwritten(shelf):
    sidecar = shelf.add("one.jpg", 1).with_name("one.jpg.xmp")
    sidecar.write_text("one star")
    shelf.export()
    (shelf.out / "Person 1/one.jpg.xmp").write_text("my caption")
    sidecar.write_text("two stars")
    shelf.export()
    assert shelf.tree()["Person 1/one.jpg.xmp"] == b"my caption"


@pytest.mark.parametrize("mode", ["copy", "hardlink"])
@pytest.mark.parametrize("forgotten", [False, True])
def test_the_last_copy_is_never_removed(shelf, mode, forgotten):
    one = shelf.add("one.jpg", 1, 2)
    shelf.export(mode=mode)
    one.unlink()
    shelf.regroup(one)
    if forgotten:
        shelf.known.clear()
    assert [kept.reason for kept in shelf.export(mode=mode).kept] == [safety.LAST_COPY] * 2
    assert len(shelf.tree()) == 2


def test_an_original_that_rotted_unseen_does_not_vouch_for_its_copy(shelf):
    one = shelf.add("one.jpg", 1)
    shelf.export()
    edit_keeping_size_and_date(one)
    shelf.export(mode="hardlink")
    shelf.regroup(one)
    shelf.export()
    assert shelf.tree() == {"Person 1/one.jpg": b"the photo one.jpg"}


def test_a_forgotten_photo_leaves_the_export_while_its_original_exists(shelf):
    shelf.add("one.jpg", 1)
    shelf.export()
    shelf.known.clear()
    assert shelf.export().removed == 1
    assert not (shelf.out / "Person 1").exists()


@pytest.mark.parametrize("people", [(), (2,)])
def test_a_copy_that_has_become_the_original_stays(shelf, people):
    one = shelf.add("one.jpg", 1)
    shelf.export()
    one.unlink()
    one.symlink_to(shelf.out / "Person 1/one.jpg")
    shelf.regroup(one, *people)
    shelf.export(mode="symlink")
    assert one.read_bytes() == b"the photo one.jpg"


@pytest.mark.parametrize("route", ["out", "another way in"])
def test_an_export_that_was_scanned_is_treated_as_originals(shelf, route):
    one = shelf.add("one.jpg", 1)
    shelf.export()
    shelf.regroup(one, 2)
    shelf.out.with_name("another way in").symlink_to(shelf.out)
    shelf.scan(shelf.out.with_name(route) / "Person 1/one.jpg", 2)
    assert [kept.reason for kept in shelf.export().kept] == [safety.AN_ORIGINAL]
    assert sorted(shelf.tree()) == ["Person 1/one.jpg", "Person 2/one.jpg"]


def test_an_original_that_changed_or_went_is_skipped_with_the_reason(shelf):
    shelf.add("changed.jpg", 1).write_text("something else")
    shelf.add("gone.jpg", 1).unlink()
    shelf.add("touched.jpg", 1).touch()
    late = shelf.add("late.jpg", 1)
    report = shelf.export(progress=at_export(lambda: late.write_text("changed late")))
    reasons = [each.reason.split(";")[0] for each in report.skipped]
    assert reasons == ["changed since the scan", "not there now", "changed since the scan"]
    assert list(shelf.tree()) == ["Person 1/touched.jpg"]


def test_what_changes_after_the_plan_is_not_removed(shelf):
    one, two = shelf.add("one.jpg", 1), shelf.add("two.jpg", 1)
    shelf.export()
    shelf.regroup(one)
    shelf.regroup(two)

    def meddle():
        one.unlink()
        (shelf.out / "Person 1/two.jpg").write_text("crop")

    assert len(shelf.export(progress=at_export(meddle)).kept) == len(shelf.tree()) == 2


@pytest.fixture(params=["links", "no links"])
def any_file_system(request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "as on FAT")

    if request.param == "no links":
        monkeypatch.setattr(os, "link", refuse)


def test_a_file_that_appears_under_a_planned_name_is_not_overwritten(shelf, any_file_system):
    shelf.add("one.jpg", 1)
    theirs = shelf.out / "Person 1/one.jpg"
    theirs.parent.mkdir(parents=True)
    assert shelf.export(progress=at_export(lambda: theirs.write_text("theirs"))).not_exported == 1
    shelf.export()
    assert shelf.tree() == {
        "Person 1/one.jpg": b"theirs",
        "Person 1/one (2).jpg": b"the photo one.jpg",
    }


@pytest.mark.parametrize("any_file_system", ["no links"], indirect=True)
def test_links_that_the_drive_cannot_make_are_an_error_and_cost_nothing(shelf, any_file_system):
    shelf.add("one.jpg", 1)
    shelf.export()
    with pytest.raises(ExportError, match="export copies instead"):
        shelf.export(mode="hardlink")
    assert shelf.tree() == {"Person 1/one.jpg": b"the photo one.jpg"}


def test_nothing_is_written_or_removed_through_a_link(shelf):
    one = shelf.add("one.jpg", 1)
    shelf.add("two.jpg", 1)
    shelf.export()
    elsewhere = shutil.move(shelf.out / "Person 1", shelf.out.with_name("elsewhere"))
    (shelf.out / "Person 1").symlink_to(elsewhere)
    (shelf.out / "Person 2").mkdir()
    (shelf.out / "Person 2/three.jpg").symlink_to(elsewhere / "new.jpg")
    shelf.regroup(one)
    shelf.add("three.jpg", 1, 2)
    shelf.export()
    assert sorted(shelf.tree(elsewhere)) == ["one.jpg", "two.jpg"]
    assert {"Person 1 (2)/three.jpg", "Person 2/three (2).jpg"} <= set(shelf.tree())


def test_a_ledger_cannot_lead_out_of_the_folder(shelf):
    one = shelf.add("one.jpg", 1)
    shelf.export()
    with closing(Ledger(shelf.out / output_folder.LEDGER)) as ledger:
        ledger.update(put=[ledger.read()[1][0]._replace(name="../../photos/one.jpg")])
    shelf.known.clear()
    with pytest.raises(ExportError, match="no file name"):
        shelf.export()
    (shelf.out / output_folder.LEDGER).unlink()
    (shelf.out / output_folder.LEDGER).symlink_to(one)
    with pytest.raises(ExportError, match="not a plain file"):
        shelf.export()
    assert one.read_bytes() == b"the photo one.jpg"


def test_out_must_be_a_folder(shelf):
    shelf.out = shelf.add("one.jpg", 1)
    with pytest.raises(ExportError, match="is a file"):
        shelf.export()


def test_a_second_library_leaves_the_first_ones_files(shelf):
    shelf.add("one.jpg", 1, 2)
    shelf.names[2] = "Anna"
    shelf.export(library="first")
    first = shelf.tree()
    other = Shelf(shelf.out.parent)
    other.scan(shelf.photos / "one.jpg", 1, 7)
    other.add("b/one.jpg", 7)
    other.names[7] = "Anna"
    other.export(library="second")
    assert set(other.tree()) - set(first) == {"Person 1 (2)/one.jpg", "Anna/one (2).jpg"}
    other.known.clear()
    other.export(library="second")
    assert shelf.tree() == first
    assert not shelf.export(library="first").changes


def test_a_second_export_at_once_waits_and_then_says_why_it_stops(shelf, monkeypatch):
    shelf.add("one.jpg", 1)
    monkeypatch.setattr(output_folder, "WAIT_SECONDS", 0.05)

    def second():
        with pytest.raises(ExportError, match="another export"):
            shelf.export()

    assert shelf.export(progress=at_export(second)).written == 1
