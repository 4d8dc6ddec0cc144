import errno
import os
import shutil
from contextlib import closing

import pytest

from facefold.catalog.ledger import Ledger
from facefold.errors import ExportError
from facefold.export import out, safety


def edit_keeping_size_and_date(path):
    status = path.stat()
    path.write_bytes(path.read_bytes().upper())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def at_export(action):
    """A progress callback that acts between the plan and its first step."""
    return lambda stage, done, _: action() if (stage, done) == ("Exporting", 0) else None


@pytest.mark.parametrize("edit", [lambda path: path.write_text("crop"), edit_keeping_size_and_date])
def test_an_edited_file_stays_with_its_sidecar(album, edit):
    one = album.add("one.jpg", 1)
    one.with_name("one.jpg.xmp").write_text("stars")
    album.export()
    edit(album.out / "Person 1/one.jpg")
    before = album.tree()
    album.export(mode="symlink")
    album.regroup(one)
    assert [kept.reason for kept in album.export().kept] == [safety.EDITED]
    assert album.tree() == before


def test_an_edited_sidecar_is_not_overwritten(album):
    sidecar = album.add("one.jpg", 1).with_name("one.jpg.xmp")
    sidecar.write_text("one star")
    album.export()
    (album.out / "Person 1/one.jpg.xmp").write_text("my caption")
    sidecar.write_text("two stars")
    album.export()
    assert album.tree()["Person 1/one.jpg.xmp"] == b"my caption"


@pytest.mark.parametrize("mode", ["copy", "hardlink"])
@pytest.mark.parametrize("forgotten", [False, True])
def test_the_last_copy_is_never_removed(album, mode, forgotten):
    one = album.add("one.jpg", 1, 2)
    album.export(mode=mode)
    one.unlink()
    album.regroup(one)
    if forgotten:
        album.known.clear()
    assert [kept.reason for kept in album.export(mode=mode).kept] == [safety.LAST_COPY] * 2
    assert len(album.tree()) == 2


def test_an_original_that_rotted_unseen_does_not_vouch_for_its_copy(album):
    one = album.add("one.jpg", 1)
    album.export()
    edit_keeping_size_and_date(one)
    album.export(mode="hardlink")
    album.regroup(one)
    album.export()
    assert album.tree() == {"Person 1/one.jpg": b"the photo one.jpg"}


def test_a_forgotten_photo_leaves_the_export_while_its_original_exists(album):
    album.add("one.jpg", 1)
    album.export()
    album.known.clear()
    assert album.export().removed == 1
    assert not (album.out / "Person 1").exists()


@pytest.mark.parametrize("people", [(), (2,)])
def test_a_copy_that_has_become_the_original_stays(album, people):
    one = album.add("one.jpg", 1)
    album.export()
    one.unlink()
    one.symlink_to(album.out / "Person 1/one.jpg")
    album.regroup(one, *people)
    album.export(mode="symlink")
    assert one.read_bytes() == b"the photo one.jpg"


def test_an_export_that_was_scanned_is_treated_as_originals(album):
    one = album.add("one.jpg", 1)
    album.export()
    album.regroup(one, 2)
    album.scan(album.out / "Person 1/one.jpg", 2)
    assert [kept.reason for kept in album.export().kept] == [safety.AN_ORIGINAL]
    assert sorted(album.tree()) == ["Person 1/one.jpg", "Person 2/one.jpg"]


def test_an_original_that_changed_or_went_is_skipped_with_the_reason(album):
    album.add("changed.jpg", 1).write_text("something else")
    album.add("gone.jpg", 1).unlink()
    album.add("touched.jpg", 1).touch()
    late = album.add("late.jpg", 1)
    report = album.export(progress=at_export(lambda: late.write_text("changed late")))
    reasons = [each.reason.split(";")[0] for each in report.skipped]
    assert reasons == ["changed since the scan", "not there now", "changed since the scan"]
    assert list(album.tree()) == ["Person 1/touched.jpg"]


def test_what_changes_after_the_plan_is_not_removed(album):
    one, two = album.add("one.jpg", 1), album.add("two.jpg", 1)
    album.export()
    album.regroup(one)
    album.regroup(two)

    def meddle():
        one.unlink()
        (album.out / "Person 1/two.jpg").write_text("crop")

    assert len(album.export(progress=at_export(meddle)).kept) == len(album.tree()) == 2


@pytest.fixture(params=["links", "no links"])
def any_file_system(request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "as on FAT")

    if request.param == "no links":
        monkeypatch.setattr(os, "link", refuse)


def test_a_file_that_appears_under_a_planned_name_is_not_overwritten(album, any_file_system):
    album.add("one.jpg", 1)
    theirs = album.out / "Person 1/one.jpg"
    theirs.parent.mkdir(parents=True)
    assert album.export(progress=at_export(lambda: theirs.write_text("theirs"))).not_exported == 1
    album.export()
    assert album.tree() == {
        "Person 1/one.jpg": b"theirs",
        "Person 1/one (2).jpg": b"the photo one.jpg",
    }


@pytest.mark.parametrize("any_file_system", ["no links"], indirect=True)
def test_links_that_the_drive_cannot_make_are_an_error_and_cost_nothing(album, any_file_system):
    album.add("one.jpg", 1)
    album.export()
    with pytest.raises(ExportError, match="export copies instead"):
        album.export(mode="hardlink")
    assert album.tree() == {"Person 1/one.jpg": b"the photo one.jpg"}


def test_nothing_is_written_or_removed_through_a_link(album):
    one = album.add("one.jpg", 1)
    album.add("two.jpg", 1)
    album.export()
    elsewhere = shutil.move(album.out / "Person 1", album.out.with_name("elsewhere"))
    (album.out / "Person 1").symlink_to(elsewhere)
    (album.out / "Person 2").mkdir()
    (album.out / "Person 2/three.jpg").symlink_to(elsewhere / "new.jpg")
    album.regroup(one)
    album.add("three.jpg", 1, 2)
    album.export()
    assert sorted(os.listdir(elsewhere)) == ["one.jpg", "two.jpg"]
    assert {"Person 1 (2)/three.jpg", "Person 2/three (2).jpg"} <= set(album.tree())


def test_a_ledger_cannot_lead_out_of_the_folder(album):
    one = album.add("one.jpg", 1)
    album.export()
    with closing(Ledger(album.out / out.LEDGER)) as ledger:
        ledger.update(put=[ledger.read()[1][0]._replace(name="../../photos/one.jpg")])
    album.known.clear()
    with pytest.raises(ExportError, match="no file name"):
        album.export()
    (album.out / out.LEDGER).unlink()
    (album.out / out.LEDGER).symlink_to(one)
    with pytest.raises(ExportError, match="not a plain file"):
        album.export()
    assert one.read_bytes() == b"the photo one.jpg"


def test_out_must_be_a_folder(album):
    album.out = album.add("one.jpg", 1)
    with pytest.raises(ExportError, match="is a file"):
        album.export()


def test_a_second_library_leaves_the_first_ones_files(album, new_album):
    album.add("one.jpg", 1, 2)
    album.names[2] = "Anna"
    album.export(library="first")
    first = album.tree()
    other = new_album(album.out.parent)
    other.scan(album.photos / "one.jpg", 1, 7)
    other.add("b/one.jpg", 7)
    other.names[7] = "Anna"
    other.export(library="second")
    assert set(other.tree()) - set(first) == {"Person 1 (2)/one.jpg", "Anna/one (2).jpg"}
    other.known.clear()
    other.export(library="second")
    assert album.tree() == first
    assert not album.export(library="first").changes


def test_a_second_export_at_once_waits_and_then_says_why_it_stops(album, monkeypatch):
    album.add("one.jpg", 1)
    monkeypatch.setattr(out, "WAIT_SECONDS", 0.05)

    def second():
        with pytest.raises(ExportError, match="another export"):
            album.export()

    assert album.export(progress=at_export(second)).written == 1
