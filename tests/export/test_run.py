import os
import shutil

import pytest

from facefold.errors import CatalogError
from facefold.export import export_selection
from facefold.export.output_folder import LEDGER
from facefold.photos import PhotoFile, walk

MODES = ["copy", "hardlink", "symlink"]


def counts(report):
    return report.written, report.moved, report.unchanged, report.removed


@pytest.mark.parametrize("mode", MODES)
def test_a_photo_goes_to_the_folder_of_each_person_in_it(shelf, mode):
    both = shelf.add("both.jpg", 1, 2)
    shelf.add("copy/of both.jpg", 1, 2, content=both.read_bytes())
    shelf.add("stranger.jpg", 1, once=True)
    shelf.add("hills.jpg")
    shelf.names[2] = "Anna"
    report = shelf.export(mode=mode)
    assert sorted(shelf.tree()) == [
        "Anna/both.jpg",
        "Person 1/both.jpg",
        "Person 1/stranger.jpg",
        "Seen once/stranger.jpg",
    ]
    assert (report.photos, report.exported, report.duplicates, report.without_people) == (
        4,
        2,
        1,
        1,
    )
    assert report.folders == {"Anna": 1, "Person 1": 2, "Seen once": 1}
    exported = shelf.out / "Anna/both.jpg"
    assert exported.read_bytes() == both.read_bytes()
    assert exported.stat().st_mtime == 1e9
    assert (exported.samefile(both), exported.is_symlink()) == (mode != "copy", mode == "symlink")
    assert counts(shelf.export(mode=mode)) == (0, 0, 4, 0)


def test_a_dry_run_writes_nothing_and_foretells_the_run(shelf):
    one = shelf.add("one.jpg", 1, 2)
    foretold = shelf.export(dry_run=True)
    assert not shelf.out.exists()
    assert shelf.export() == foretold

    shelf.names[1] = "Anna"
    shelf.regroup(one, 1)
    shelf.add("two.jpg", 1)
    before = {path: path.stat().st_mtime_ns for path in shelf.out.rglob("*")}
    foretold = shelf.export(dry_run=True)
    assert {path: path.stat().st_mtime_ns for path in shelf.out.rglob("*")} == before
    done = shelf.export()
    assert counts(done) == counts(foretold) == (1, 1, 0, 1)
    assert set(done.changes) == set(foretold.changes)


def test_photos_of_one_name_are_all_kept_and_keep_their_names(shelf):
    for name in ("b/IMG_1.jpg", "c/img_1.JPG"):
        shelf.add(name, 1)
    shelf.export()
    first = shelf.tree()
    assert sorted(first) == ["Person 1/IMG_1.jpg", "Person 1/img_1 (2).JPG"]
    shelf.add("a/IMG_1.jpg", 1)
    shelf.export()
    assert shelf.tree() == {**first, "Person 1/IMG_1 (3).jpg": b"the photo a/IMG_1.jpg"}


def test_a_rename_moves_files_even_while_the_originals_are_unplugged(shelf):
    shelf.add("one.jpg", 1).with_name("one.jpg.xmp").write_text("stars")
    shelf.export()
    inode = (shelf.out / "Person 1/one.jpg").stat().st_ino
    shutil.rmtree(shelf.photos)
    for name in ("anna", "Anna", "Anna B."):
        shelf.names[1] = name
        assert shelf.export().written == 0
        folder = name.rstrip(".")
        assert [path.name for path in shelf.out.iterdir() if path.is_dir()] == [folder]
        assert sorted(shelf.tree()) == [f"{folder}/one.jpg", f"{folder}/one.jpg.xmp"]
        assert (shelf.out / folder / "one.jpg").stat().st_ino == inode


def test_two_people_can_swap_names(shelf):
    shelf.add("one.jpg", 1)
    shelf.add("two.jpg", 2)
    shelf.names = {1: "Anna", 2: "Bo"}
    shelf.export()
    shelf.names = {1: "Bo", 2: "Anna"}
    assert counts(shelf.export()) == (0, 2, 0, 0)
    assert sorted(shelf.tree()) == ["Anna/two.jpg", "Bo/one.jpg"]


def test_any_name_gets_a_folder_of_its_own_inside_out(shelf):
    names = ["../up", "/etc", "..", ".", "CON", "😀", "anna", "Anna", "x" * 300, "x" * 301]
    names += ["Person 99", "Seen once", "a\nb", "é", "e\u0301", ".facefold-export"]
    shelf.names = dict(enumerate(names))
    for number in [*shelf.names, 99]:
        shelf.add(f"{number}.jpg", number, once=number == 99)
    report = shelf.export()
    tree = shelf.tree()
    assert len(report.folders) == len(names) + 2
    assert len({path.split("/")[0].casefold() for path in tree}) == len(tree) == len(names) + 2
    assert {"Person 99/99.jpg", "Seen once/99.jpg"} <= set(tree)
    assert sorted(path.name for path in shelf.out.parent.iterdir()) == ["out", "photos"]
    assert not shelf.export().changes


def test_awkward_file_names_are_exported(shelf):
    for name in (os.fsdecode(b"caf\xe9.jpg"), "x" * 245 + ".jpg", "12:30?.jpg", "{name}.jpg"):
        shelf.add(name, 1).with_name(name + ".xmp").write_text("stars")
    assert shelf.export().sidecars == 4
    assert sorted(shelf.tree().values()) == sorted(shelf.tree(shelf.photos).values())
    assert not shelf.export().changes


def test_sidecars_travel_are_updated_and_leave_with_their_photo(shelf):
    one = shelf.add("a/IMG.jpg", 1)
    shelf.add("b/IMG.png", 1)
    shelf.add("c/IMG.jpg", 1)
    for name in ("a/IMG.xmp", "a/IMG.AAE", "c/IMG.jpg.xmp"):
        (shelf.photos / name).write_text(name)
    shelf.export(mode="hardlink")
    assert shelf.tree() == {
        "Person 1/IMG.jpg": b"the photo a/IMG.jpg",
        "Person 1/IMG.xmp": b"a/IMG.xmp",
        "Person 1/IMG.AAE": b"a/IMG.AAE",
        "Person 1/IMG (2).png": b"the photo b/IMG.png",
        "Person 1/IMG (3).jpg": b"the photo c/IMG.jpg",
        "Person 1/IMG (3).jpg.xmp": b"c/IMG.jpg.xmp",
    }
    assert (shelf.out / "Person 1/IMG.xmp").stat().st_nlink == 1
    (shelf.photos / "a/IMG.xmp").write_text("five stars")
    assert shelf.export(mode="hardlink").sidecars == 1
    assert shelf.tree()["Person 1/IMG.xmp"] == b"five stars"
    shelf.regroup(one)
    shelf.export(mode="hardlink")
    assert all("(" in name for name in shelf.tree())


def test_a_late_sidecar_is_not_put_beside_another_photo_of_its_stem(shelf):
    shelf.add("a/x.jpg", 1)
    shelf.add("a/x.png", 1)
    shelf.add("b/x.gif", 1)
    shelf.export()
    (shelf.photos / "a/x.xmp").write_text("stars")
    shelf.export()
    assert sorted(shelf.tree(shelf.out / "Person 1")) == [
        "x (2).gif",
        "x.jpg",
        "x.jpg.xmp",
        "x.png",
        "x.png.xmp",
    ]


@pytest.mark.parametrize("first", MODES)
@pytest.mark.parametrize("second", MODES)
def test_the_kind_of_file_follows_the_mode(shelf, first, second):
    one = shelf.add("one.jpg", 1)
    shelf.export(mode=first)
    assert shelf.export(mode=second).written == (first != second)
    path = shelf.out / "Person 1/one.jpg"
    assert (path.samefile(one), path.is_symlink()) == (second != "copy", second == "symlink")
    assert shelf.tree() == {"Person 1/one.jpg": b"the photo one.jpg"}


@pytest.mark.parametrize("mode", ["hardlink", "symlink"])
def test_a_link_is_not_doubled_when_its_original_is_edited(shelf, mode):
    one = shelf.add("one.jpg", 1)
    one.with_name("one.jpg.xmp").write_text("stars")
    shelf.export(mode=mode)
    one.write_bytes(b"retouched")
    shelf.scan(one, 1)
    assert not shelf.export(mode=mode).kept
    assert shelf.tree() == {"Person 1/one.jpg": b"retouched", "Person 1/one.jpg.xmp": b"stars"}


def test_symbolic_links_follow_originals_that_moved(shelf):
    one = shelf.add("one.jpg", 1)
    shelf.export(mode="symlink")
    del shelf.known[one]
    moved = shelf.scan(one.rename(one.with_name("moved.jpg")), 1)
    shelf.export(mode="symlink")
    assert (shelf.out / "Person 1/one.jpg").samefile(moved)


def test_within_leaves_the_rest_of_the_export_alone(shelf):
    shelf.add("2020/one.jpg", 1)
    shelf.add("2020 b/two.jpg", 1)
    assert shelf.export(within=[shelf.photos / "2020"]).photos == 1
    assert list(shelf.tree()) == ["Person 1/one.jpg"]
    shelf.export(within=[shelf.photos / "2020 b"])
    assert len(shelf.tree()) == 2


def test_an_export_can_be_copied_elsewhere_without_its_dates(shelf):
    shelf.add("one.jpg", 1)
    shelf.export()
    shelf.out = shutil.copytree(
        shelf.out, shelf.out.with_name("usb"), copy_function=shutil.copyfile
    )
    shelf.names[1] = "Anna"
    assert counts(shelf.export()) == (0, 1, 0, 0)


def test_a_deleted_file_comes_back(shelf):
    shelf.add("one.jpg", 1)
    shelf.export()
    shutil.rmtree(shelf.out / "Person 1")
    assert shelf.export().written == 1


def test_a_damaged_ledger_names_a_remedy_that_works(shelf):
    shelf.add("a/one.jpg", 1).with_name("one.jpg.xmp").write_text("stars")
    shelf.add("b/one.jpg", 1)
    shelf.export()
    before = shelf.tree()
    (shelf.out / LEDGER).write_bytes(b"rubbish" * 999)
    with pytest.raises(CatalogError, match="Delete it and export again"):
        shelf.export()
    (shelf.out / LEDGER).unlink()
    report = shelf.export()
    assert (counts(report), report.skipped, shelf.tree()) == ((0, 0, 2, 0), (), before)


@pytest.mark.parametrize("out", ["photos", "photos/sorted", "."])
def test_the_walk_sees_the_originals_and_not_the_export(shelf, out):
    originals = {shelf.add("Anna/one.jpg", 1), shelf.add("two.jpg", 2)}
    shelf.names[1] = "Anna"
    shelf.out = shelf.photos.parent / out
    assert shelf.export().written == 2
    assert list(shelf.tree(shelf.photos / "Anna")) == ["one.jpg"]
    for root in (shelf.photos, shelf.photos.parent):
        assert {each.path for each in walk([root]) if isinstance(each, PhotoFile)} == originals


def test_an_export_is_walked_when_it_is_asked_for(shelf):
    shelf.add("one.jpg", 1)
    shelf.export()
    assert sum(isinstance(each, PhotoFile) for each in walk([shelf.out])) == 1


def test_a_selection_only_adds_and_lives_beside_the_people(shelf):
    one, two = shelf.add("a/x.jpg", 1), shelf.add("b/x.jpg", 2)
    one.with_name("x.xmp").write_text("stars")
    shelf.out = shelf.photos / "found"
    shelf.export()
    for path, written in ((one, 1), (two, 1), (one, 0)):
        report = export_selection(shelf.appearances(), {shelf.known[path].hash}, shelf.out)
        assert (report.photos, report.written, report.folders) == (1, written, {".": 1})
    assert not shelf.export().changes
    assert sorted(name for name in shelf.tree() if "/" not in name) == [
        "x (2).jpg",
        "x.jpg",
        "x.xmp",
    ]
    assert sum(isinstance(each, PhotoFile) for each in walk([shelf.photos])) == 2
