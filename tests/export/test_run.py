import os
import shutil

import pytest

from facefold.errors import CatalogError
from facefold.export import export_selection
from facefold.export.out import LEDGER
from facefold.photos import PhotoFile, walk

MODES = ["copy", "hardlink", "symlink"]


def counts(report):
    return report.written, report.moved, report.unchanged, report.removed


@pytest.mark.parametrize("mode", MODES)
def test_a_photo_goes_to_the_folder_of_each_person_in_it(album, mode):
    both = album.add("both.jpg", 1, 2)
    album.add("copy/of both.jpg", 1, 2, content=both.read_bytes())
    album.add("stranger.jpg", 1, once=True)
    album.add("hills.jpg")
    album.names[2] = "Anna"
    report = album.export(mode=mode)
    assert sorted(album.tree()) == [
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
    exported = album.out / "Anna/both.jpg"
    assert exported.read_bytes() == both.read_bytes()
    assert exported.stat().st_mtime == 1e9
    assert (exported.samefile(both), exported.is_symlink()) == (mode != "copy", mode == "symlink")
    assert counts(album.export(mode=mode)) == (0, 0, 4, 0)


def test_a_dry_run_writes_nothing_and_foretells_the_run(album):
    one = album.add("one.jpg", 1, 2)
    foretold = album.export(dry_run=True)
    assert not album.out.exists()
    assert album.export() == foretold

    album.names[1] = "Anna"
    album.regroup(one, 1)
    album.add("two.jpg", 1)
    before = {path: path.stat().st_mtime_ns for path in album.out.rglob("*")}
    foretold = album.export(dry_run=True)
    assert {path: path.stat().st_mtime_ns for path in album.out.rglob("*")} == before
    done = album.export()
    assert counts(done) == counts(foretold) == (1, 1, 0, 1)
    assert set(done.changes) == set(foretold.changes)


def test_photos_of_one_name_are_all_kept_and_keep_their_names(album):
    for name in ("b/IMG_1.jpg", "c/img_1.JPG"):
        album.add(name, 1)
    album.export()
    first = album.tree()
    assert sorted(first) == ["Person 1/IMG_1.jpg", "Person 1/img_1 (2).JPG"]
    album.add("a/IMG_1.jpg", 1)
    album.export()
    assert album.tree() == {**first, "Person 1/IMG_1 (3).jpg": b"the photo a/IMG_1.jpg"}


def test_a_rename_moves_files_even_while_the_originals_are_unplugged(album):
    album.add("one.jpg", 1).with_name("one.jpg.xmp").write_text("stars")
    album.export()
    inode = (album.out / "Person 1/one.jpg").stat().st_ino
    shutil.rmtree(album.photos)
    for name in ("anna", "Anna", "Anna B."):
        album.names[1] = name
        assert album.export().written == 0
        folder = name.rstrip(".")
        assert [path.name for path in album.out.iterdir() if path.is_dir()] == [folder]
        assert sorted(album.tree()) == [f"{folder}/one.jpg", f"{folder}/one.jpg.xmp"]
        assert (album.out / folder / "one.jpg").stat().st_ino == inode


def test_two_people_can_swap_names(album):
    album.add("one.jpg", 1)
    album.add("two.jpg", 2)
    album.names = {1: "Anna", 2: "Bo"}
    album.export()
    album.names = {1: "Bo", 2: "Anna"}
    assert counts(album.export()) == (0, 2, 0, 0)
    assert sorted(album.tree()) == ["Anna/two.jpg", "Bo/one.jpg"]


def test_any_name_gets_a_folder_of_its_own_inside_out(album):
    names = ["../up", "/etc", "..", ".", "CON", "😀", "anna", "Anna", "x" * 300, "x" * 301]
    names += ["Person 99", "Seen once", "a\nb", "é", "e\u0301", ".facefold-export"]
    album.names = dict(enumerate(names))
    for number in [*album.names, 99]:
        album.add(f"{number}.jpg", number, once=number == 99)
    report = album.export()
    tree = album.tree()
    assert len(report.folders) == len(names) + 2
    assert len({path.split("/")[0].casefold() for path in tree}) == len(tree) == len(names) + 2
    assert {"Person 99/99.jpg", "Seen once/99.jpg"} <= set(tree)
    assert sorted(os.listdir(album.out.parent)) == ["out", "photos"]
    assert not album.export().changes


def test_awkward_file_names_are_exported(album):
    for name in (os.fsdecode(b"caf\xe9.jpg"), "x" * 245 + ".jpg", "12:30?.jpg", "{name}.jpg"):
        album.add(name, 1).with_name(name + ".xmp").write_text("stars")
    assert album.export().sidecars == 4
    assert sorted(album.tree().values()) == sorted(album.tree(album.photos).values())
    assert not album.export().changes


def test_sidecars_travel_are_updated_and_leave_with_their_photo(album):
    one = album.add("a/IMG.jpg", 1)
    album.add("b/IMG.png", 1)
    album.add("c/IMG.jpg", 1)
    for name in ("a/IMG.xmp", "a/IMG.AAE", "c/IMG.jpg.xmp"):
        (album.photos / name).write_text(name)
    album.export(mode="hardlink")
    assert album.tree() == {
        "Person 1/IMG.jpg": b"the photo a/IMG.jpg",
        "Person 1/IMG.xmp": b"a/IMG.xmp",
        "Person 1/IMG.AAE": b"a/IMG.AAE",
        "Person 1/IMG (2).png": b"the photo b/IMG.png",
        "Person 1/IMG (2).jpg": b"the photo c/IMG.jpg",
        "Person 1/IMG (2).jpg.xmp": b"c/IMG.jpg.xmp",
    }
    assert (album.out / "Person 1/IMG.xmp").stat().st_nlink == 1
    (album.photos / "a/IMG.xmp").write_text("five stars")
    assert album.export(mode="hardlink").sidecars == 1
    assert album.tree()["Person 1/IMG.xmp"] == b"five stars"
    album.regroup(one)
    album.export(mode="hardlink")
    assert all("(2)" in name for name in album.tree())


@pytest.mark.parametrize("first", MODES)
@pytest.mark.parametrize("second", MODES)
def test_the_kind_of_file_follows_the_mode(album, first, second):
    one = album.add("one.jpg", 1)
    album.export(mode=first)
    assert album.export(mode=second).written == (first != second)
    path = album.out / "Person 1/one.jpg"
    assert (path.samefile(one), path.is_symlink()) == (second != "copy", second == "symlink")
    assert album.tree() == {"Person 1/one.jpg": b"the photo one.jpg"}


@pytest.mark.parametrize("mode", ["hardlink", "symlink"])
def test_a_link_is_not_doubled_when_its_original_is_edited(album, mode):
    one = album.add("one.jpg", 1)
    one.with_name("one.jpg.xmp").write_text("stars")
    album.export(mode=mode)
    one.write_bytes(b"retouched")
    album.scan(one, 1)
    assert not album.export(mode=mode).kept
    assert album.tree() == {"Person 1/one.jpg": b"retouched", "Person 1/one.jpg.xmp": b"stars"}


def test_symbolic_links_follow_originals_that_moved(album):
    one = album.add("one.jpg", 1)
    album.export(mode="symlink")
    del album.known[one]
    moved = album.scan(one.rename(one.with_name("moved.jpg")), 1)
    album.export(mode="symlink")
    assert (album.out / "Person 1/one.jpg").samefile(moved)


def test_within_leaves_the_rest_of_the_export_alone(album):
    album.add("2020/one.jpg", 1)
    album.add("2020 b/two.jpg", 1)
    assert album.export(within=[album.photos / "2020"]).photos == 1
    assert list(album.tree()) == ["Person 1/one.jpg"]
    album.export(within=[album.photos / "2020 b"])
    assert len(album.tree()) == 2


def test_an_export_can_be_copied_elsewhere_without_its_dates(album):
    album.add("one.jpg", 1)
    album.export()
    album.out = shutil.copytree(
        album.out, album.out.with_name("usb"), copy_function=shutil.copyfile
    )
    album.names[1] = "Anna"
    assert counts(album.export()) == (0, 1, 0, 0)


def test_a_deleted_file_comes_back(album):
    album.add("one.jpg", 1)
    album.export()
    shutil.rmtree(album.out / "Person 1")
    assert album.export().written == 1


def test_a_damaged_ledger_names_a_remedy_that_works(album):
    album.add("a/one.jpg", 1).with_name("one.jpg.xmp").write_text("stars")
    album.add("b/one.jpg", 1)
    album.export()
    before = album.tree()
    (album.out / LEDGER).write_bytes(b"rubbish" * 999)
    with pytest.raises(CatalogError, match="Delete it and export again"):
        album.export()
    (album.out / LEDGER).unlink()
    report = album.export()
    assert (counts(report), report.skipped, album.tree()) == ((0, 0, 2, 0), (), before)


@pytest.mark.parametrize("out", ["photos", "photos/sorted", "."])
def test_the_walk_sees_the_originals_and_not_the_export(album, out):
    originals = {album.add("Anna/one.jpg", 1), album.add("two.jpg", 2)}
    album.names[1] = "Anna"
    album.out = album.photos.parent / out
    assert album.export().written == 2
    assert os.listdir(album.photos / "Anna") == ["one.jpg"]
    for root in (album.photos, album.photos.parent):
        assert {each.path for each in walk([root]) if isinstance(each, PhotoFile)} == originals


def test_an_export_is_walked_when_it_is_asked_for(album):
    album.add("one.jpg", 1)
    album.export()
    assert sum(isinstance(each, PhotoFile) for each in walk([album.out])) == 1


def test_a_selection_only_adds_and_lives_beside_the_people(album):
    one, two = album.add("a/x.jpg", 1), album.add("b/x.jpg", 2)
    one.with_name("x.xmp").write_text("stars")
    album.out = album.photos / "found"
    album.export()
    for path, written in ((one, 1), (two, 1), (one, 0)):
        report = export_selection(album.appearances(), {album.known[path].hash}, album.out)
        assert (report.photos, report.written, report.folders) == (1, written, {".": 1})
    assert not album.export().changes
    assert sorted(name for name in album.tree() if "/" not in name) == [
        "x (2).jpg",
        "x.jpg",
        "x.xmp",
    ]
    assert sum(isinstance(each, PhotoFile) for each in walk([album.photos])) == 2
