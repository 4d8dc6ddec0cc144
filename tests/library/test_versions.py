"""A picture stays one photo, with its decisions, through edits, copies and moves."""

import os
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from examples.make_sample import orl_faces, side_by_side
from facefold.photos import open_photo, read_regions, sketches
from tests.library import editing
from tests.support import QuickLibrary, exif_of, hashes, ids

DRAWN = (300, 270, 24, 24)


@pytest.fixture
def photos(tmp_path):
    """One group of three, and three portraits of the first of them."""
    (folder := tmp_path / "photos").mkdir()
    faces = list(orl_faces().values())
    side_by_side([each[0] for each in faces[:3]]).save(folder / "group.jpg", quality=95)
    for number in (1, 2, 3):
        side_by_side([faces[0][number]]).save(folder / f"{number}.jpg", quality=95)
    return folder


@pytest.fixture
def quick(photos, pack_folder, tmp_path):
    with QuickLibrary(tmp_path / "library", model=pack_folder) as library:
        library.scan(photos)
        yield library


def from_the_left(library, path):
    return sorted(library.faces(photo=path), key=lambda face: face.box.left)


@pytest.fixture
def decided(quick, photos):
    """In the group: a face rejected from Anna, Ben, an ignored face, and a drawn one."""
    first, second, third = from_the_left(quick, photos / "group.jpg")
    quick.assign("Anna", [quick.faces(photo=photos / f"{n}.jpg")[0].id for n in (1, 2, 3)])
    quick.reject(first.id, "Anna")
    quick.assign("Ben", second.id)
    quick.ignore(third.id)
    quick.draw(photos / "group.jpg", DRAWN, "Cleo")
    quick.group(full=True)
    return quick.faces(photo=photos / "group.jpg")


def states(faces):
    return {face.id: (face.name, face.state) for face in faces}


def brighten(path):
    ImageEnhance.Contrast(ImageEnhance.Brightness(editing.upright(path)).enhance(1.4)).enhance(
        1.3
    ).save(path)
    return np.eye(3)


EDITS = {
    "rating": editing.rate,
    "orientation": editing.turn,
    "quality": partial(editing.save_again, quality=60),
    "size": partial(editing.resize, factor=0.5),
    "crop": partial(editing.crop, bottom=0.01),
    "tones": brighten,
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("also", ["nothing", "folder", "copy"])
def test_decisions_follow_an_edit_face_by_face(quick, photos, decided, edit, also):
    path = photos / "group.jpg"
    if also == "folder":
        photos = photos.rename(photos.with_name("moved"))
        path = photos / path.name
    elif also == "copy":
        path = shutil.copy(path, photos / "group-edited.jpg")
    matrix = EDITS[edit](path)
    assert quick.scan(photos).versions == 1
    quick.group(full=True)
    now = quick.faces(photo=path)
    assert states(now) == states(decided)
    for was, face in zip(decided, now, strict=True):
        moved = editing.middle(face.box, matrix) - editing.middle(was.box, np.eye(3))
        assert np.linalg.norm(moved) < was.box.width / 8
        assert (face.photo, face.path) == (was.photo, path)
    assert (quick.status().photos, quick.status().offline) == (4, 0)
    quick.undo(4)
    assert states(quick.faces(photo=path)).keys() == ids(decided[:3])
    assert not any(face.confirmed or face.ignored for face in quick.faces(photo=path))


def test_a_face_that_is_cropped_out_leaves_and_comes_back_with_the_original(quick, photos, decided):
    path = photos / "group.jpg"
    original = path.read_bytes()
    editing.crop(path, left=0.68, top=0, right=0, bottom=0)
    quick.scan(photos)
    assert [face.state for face in quick.faces(photo=path)] == ["ignored"]
    assert quick.person("Ben").photos == 0
    path.write_bytes(original)
    quick.scan(photos)
    assert states(quick.faces(photo=path)) == states(decided)


def test_a_name_does_not_pass_to_a_face_that_was_pasted_over_it(quick, photos, decided):
    faces = list(orl_faces().values())
    side_by_side([faces[n][0] for n in (0, 5, 2)]).save(photos / "group.jpg", quality=95)
    quick.scan(photos)
    now = from_the_left(quick, photos / "group.jpg")
    assert [face.name or face.state for face in now] == ["", "", "Cleo", "ignored"]


def test_a_photo_with_only_a_drawn_face_keeps_it_and_its_sidecar(quick, photos):
    noise = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((640, 480)).save(path := photos / "back.jpg")
    quick.scan(photos)
    face = quick.draw(path, (300, 200, 80, 80), "Cleo")
    quick.write_tags()
    matrix = np.eye(3)
    for edit in (editing.rate, partial(editing.crop, left=0.3, top=0.2)):
        matrix = matrix @ edit(path)
        quick.scan(photos)
        quick.write_tags()
        [region] = read_regions(open_photo(path), path)
        assert (region.name, region.box) == ("Cleo", quick.face(face.id).box)
        assert np.abs(editing.middle(region.box, matrix) - (340, 240)).max() < 4


def test_a_crop_does_not_put_its_old_tags_on_other_faces(quick, photos, decided):
    quick.write_tags()
    editing.crop(path := photos / "group.jpg", left=0, top=0, right=0.32, bottom=0)
    for _ in range(2):
        assert quick.scan(photos).tagged == 0
        os.utime(f"{path}.xmp", (0, 0))
    assert states(quick.faces(photo=path)).items() <= states(decided).items()


def test_an_edit_that_keeps_size_and_date_is_noticed(quick, photos, decided):
    path = photos / "group.jpg"
    image = editing.upright(path)
    image.save(path, exif=exif_of(Orientation=1))
    quick.scan(photos)
    before = path.stat()
    image.save(path, exif=exif_of(Orientation=3))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert [one.path for one in quick.write_tags().skipped] == [path]
    assert quick.scan(photos).analysed == 1
    assert [face.name for face in from_the_left(quick, path)][1:3] == ["Ben", "Cleo"]
    assert from_the_left(quick, path)[0].ignored


def test_a_shrunken_copy_makes_no_people(data, pack_folder, tmp_path):
    with QuickLibrary(tmp_path, model=pack_folder) as library:
        library.scan(data / "cases" / "resized-copy-makes-people")
        library.group()
        status = library.status()
        assert (status.photos, status.files, status.people, status.seen_once) == (1, 2, 0, 7)
        assert len(library.faces(every_path=True)) == 14


def test_regions_from_before_a_crop_name_nobody(data, pack_folder, tmp_path):
    with QuickLibrary(tmp_path, model=pack_folder) as library:
        report = library.scan(data / "cases" / "stale-tags-after-crop")
        assert [one.path.name for one in report.unread_tags] == ["export_cropped.jpg"]
        assert library.people("named") == []


def test_the_shots_of_a_burst_are_photos_of_their_own(quick, photos):
    image = editing.upright(photos / "group.jpg")
    for shot, fraction in enumerate(("10", "35")):
        exif = exif_of(DateTimeOriginal="2020:07:02 10:00:00", SubsecTimeOriginal=fraction)
        image.crop((40, 20, 680, 300)).save(photos / f"tripod{shot}.jpg", exif=exif)
        image.crop((3 * shot, 0, 330 + 3 * shot, 300)).save(photos / f"handheld{shot}.jpg")
    (photos / "group.jpg").unlink()
    quick.forget_path(photos / "group.jpg")
    assert quick.scan(photos).versions == 0


def test_copies_that_were_named_differently_stay_apart(quick, photos, monkeypatch):
    """As in a library from before copies were known."""
    for name in ("1", "2"):
        editing.resize(shutil.copy(photos / f"{name}.jpg", photos / f"copy of {name}.jpg"), 0.7)
    with monkeypatch.context() as patch:
        patch.setattr("facefold.scan.run.link_new", lambda *_: 0)
        quick.scan(photos)
    for file, name in [("1", "Anna"), ("copy of 1", "Ben"), ("2", "Anna"), ("copy of 2", "Anna")]:
        quick.assign(name, quick.faces(photo=photos / f"{file}.jpg")[0].id)
    assert quick.scan(photos).versions == 1
    assert [len([f for f in quick.faces(name) if f.confirmed]) for name in ("Anna", "Ben")] == [
        2,
        1,
    ]
    quick.undo(4)
    assert quick.people("named") == []


@pytest.mark.parametrize("decision", ["assign", "reject"])
def test_a_decision_on_one_copy_beats_the_naming_of_its_twins_group(
    quick, photos, monkeypatch, decision
):
    editing.resize(copy := shutil.copy(photos / "1.jpg", photos / "copy.jpg"), 0.7)
    with monkeypatch.context() as patch:
        for module in ("scan.run", "library.library"):
            patch.setattr(f"facefold.{module}.link_new", lambda *_: 0)
        quick.scan(photos)
        quick.group()
    [face] = quick.faces(photo=copy)
    quick.name(face.person, "Anna")
    assert quick.faces(photo=photos / "1.jpg")[0].name == "Anna"
    quick.assign("Ben", face.id) if decision == "assign" else quick.reject(face.id)
    assert quick.scan(photos).versions == 1
    assert quick.faces(photo=photos / "1.jpg")[0].name == {"assign": "Ben"}.get(decision)


def test_a_dump_restores_where_a_better_copy_stands_for_its_photo(quick, photos, decided, tmp_path):
    quick.dump_decisions(dump := tmp_path / "dump.json")
    quick.undo(5)
    editing.resize(larger := shutil.copy(photos / "group.jpg", photos / "large.jpg"), 1.5)
    quick.scan(photos)
    quick.restore_decisions(dump)
    assert list(states(quick.faces(photo=larger)).values()) == list(states(decided).values())


@pytest.mark.parametrize("edit", ["quality", "orientation", "size", "crop"])
def test_a_forgotten_face_stays_forgotten_and_leaves_the_sketches(quick, photos, edit):
    [face] = quick.faces(photo=(path := photos / "1.jpg"))
    size, whole = open_photo(path), sketches.sketch_of(open_photo(path)).jpeg
    quick.forget_person(quick.assign("Anna", face.id).id)
    EDITS[edit](path)
    quick.scan(photos)
    assert quick.faces(photo=path) == []
    cells = sketches.cells(face.box, (size.width, size.height))
    kept = quick._db.column("SELECT jpeg FROM sketches JOIN versions USING (photo)")
    detail = [np.median(np.abs(np.diff(sketches.decoded(one)[cells]))) for one in (whole, *kept)]
    assert len(kept) == 2
    assert max(detail[1:]) < detail[0] / 2


def test_forgetting_a_path_erases_its_earlier_versions(quick, photos, decided):
    editing.turn(photos / "group.jpg")
    quick.scan(photos)
    (photos / "elsewhere").mkdir()
    path = (photos / "group.jpg").rename(photos / "elsewhere" / "group.jpg")
    quick.scan(photos)
    assert quick.forget_path(path) == 4
    with closing(sqlite3.connect(quick.folder / "catalog.sqlite3")) as catalog:
        for table in ("photos", "sketches", "descriptors", "thumbnails"):
            assert catalog.execute(f"SELECT count(*) FROM {table}").fetchone() == (3,)
    assert not any(b"Ben" in file.read_bytes() for file in quick.folder.iterdir())


def test_export_writes_the_best_copy_once_or_every_copy(quick, photos, decided, tmp_path):
    out = tmp_path / "out"
    editing.resize(shutil.copy(photos / "group.jpg", photos / "small.jpg"), 0.6)
    quick.scan(photos)
    assert quick.export(out).duplicates == 1
    assert list(hashes(out / "Ben")) == ["group.jpg"]
    quick.export(out, all_copies=True)
    assert sorted(hashes(out / "Ben")) == ["group.jpg", "small.jpg"]
    assert "small.jpg" not in hashes(out / "Anna")
    editing.resize(shutil.copy(photos / "group.jpg", photos / "large.jpg"), 1.5)
    quick.scan(photos)
    assert quick.export(out).kept == ()
    assert list(hashes(out / "Ben")) == ["large.jpg"]


def test_an_unplugged_original_is_not_replaced_by_its_small_copy(quick, photos, decided, tmp_path):
    (phone := tmp_path / "phone").mkdir()
    editing.resize(shutil.copy(photos / "group.jpg", phone / "small.jpg"), 0.6)
    quick.scan(phone)
    quick.export(out := tmp_path / "out")
    before = hashes(out / "Ben")
    photos.rename(photos.with_name("away"))
    quick.scan([photos, phone])
    assert quick.faces("Ben")[0].path == phone / "small.jpg"
    assert (quick.export(out).kept, hashes(out / "Ben")) == ((), before)


def test_export_updates_a_retagged_file_and_keeps_what_a_crop_took(
    quick, photos, decided, tmp_path
):
    path, out = photos / "group.jpg", tmp_path / "out"
    quick.write_tags()
    quick.export(out)
    for edit in (editing.rate, editing.rate, editing.turn):
        edit(path)
        quick.scan(photos)
        assert quick.export(out).kept == ()
        assert hashes(out / "Ben").items() <= hashes(photos).items()
        assert len(hashes(out / "Ben")) == 2
    whole = hashes(photos)["group.jpg"]
    editing.crop(path)
    quick.scan(photos)
    quick.export(out)
    assert {whole, hashes(photos)["group.jpg"]} <= set(hashes(out / "Ben").values())


def test_a_scan_passes_by_exported_files_and_not_their_folder(quick, photos, decided):
    (photos / "Ben").mkdir()
    side_by_side([orl_faces()[1][5]]).save(photos / "Ben" / "original.jpg")
    quick.export(photos)
    report = quick.scan(photos)
    assert (report.analysed, report.known, report.unchanged) == (1, 0, 4)


def test_a_file_from_the_year_2300_is_a_photo_like_any(quick, photos, decided, tmp_path):
    os.utime(photos / "group.jpg", (0, 10_413_792_000))
    assert quick.scan(photos).skipped == ()
    assert quick.scan(photos).unchanged == 4
    assert quick.export(tmp_path / "out").failure is None
    assert quick.export(tmp_path / "out").written == 0
    assert quick.write_tags().skipped == ()
