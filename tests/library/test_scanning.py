import os
import shutil

import numpy as np
import pytest
from PIL import Image

from examples.make_sample import orl_faces, side_by_side
from facefold import Library
from facefold.errors import InputError, ModelError, NotFoundError
from facefold.photos import open_photo, read_regions, write_regions
from facefold.records import Box, Region
from tests.library.editing import rate
from tests.support import QuickLibrary, exif_of, ids


@pytest.fixture
def photos(album, tmp_path):
    return shutil.copytree(album.folder, tmp_path / "photos")


@pytest.fixture
def quick(photos, tmp_path):
    with QuickLibrary(tmp_path / "quick", model="dlib") as library:
        library.scan(photos)
        library.group()
        library.examined.clear()
        yield library


def test_the_album_comes_out_as_its_people(library, album):
    found = {}
    for path, cast in album.truth.items():
        faces = sorted(library.faces(photo=path), key=lambda face: face.box.left)
        for subject, face in zip(cast, faces, strict=True):
            found.setdefault(subject, set()).add(face.person)
    assert sorted(map(tuple, found.values())) == [(1,), (2,), (3,), (4,)]


def test_unchanged_moved_and_copied_files_are_not_examined(quick, photos):
    before = ids(quick.faces())
    assert quick.scan(photos).unchanged == 22
    moved = photos.rename(photos.with_name("renamed"))
    shutil.copy(next(moved.rglob("*.jpg")), moved / "copy.jpg")
    assert quick.scan(moved).known == 23
    assert quick.examined == []
    assert ids(quick.faces()) == before
    assert all(face.path.exists() for face in quick.faces(every_path=True))
    assert quick.status().files == 23


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_loses_nothing(quick, photos, mount_point_stays):
    quick.name(1, "Away")
    before = quick.faces()
    away = photos.rename(photos.with_name("away"))
    if mount_point_stays:
        photos.mkdir()
    assert quick.scan(photos).offline == quick.status().offline == 22
    assert quick.faces() == before
    shutil.rmtree(photos, ignore_errors=True)
    away.rename(photos)
    assert (quick.scan(photos).unchanged, quick.status().offline) == (22, 0)


def test_a_deleted_photo_leaves_the_lists_and_comes_back_with_its_name(quick, photos):
    person = quick.name(1, "Back")
    face = next(f for f in quick.faces(1) if len(quick.faces(photo=f.photo)) == 1)
    content = face.path.read_bytes()
    face.path.unlink()
    assert quick.scan(photos).deleted == 1
    assert quick.person(1).photos == person.photos - 1
    (photos / "found again.jpg").write_bytes(content)
    quick.scan(photos)
    assert quick.face(face.id).state == "confirmed"


def test_a_photo_saved_again_keeps_its_decisions_and_another_photo_does_not(quick, photos):
    quick.name(1, "Rated")
    lone = [f for f in quick.faces() if len(quick.faces(photo=f.photo)) == 1]
    face, other = (next(f for f in lone if (f.person == 1) == mine) for mine in (True, False))
    with face.path.open("ab") as file:
        file.write(b"a rating")
    quick.scan(photos)
    assert quick.faces(photo=face.path) == [face]
    Image.open(other.path).save(face.path, quality=80)
    quick.scan(photos)
    assert quick.faces(photo=face.path)[0].name is None


def test_bad_files_are_listed_once_read_and_do_not_stop_the_scan(quick, photos):
    (photos / "empty.jpg").touch()
    (photos / "text.jpg").write_text("not a photo")
    (photos / "cut.jpg").write_bytes(next(photos.rglob("*/*.jpg")).read_bytes()[:2000])
    (photos / "notes.txt").touch()
    report = quick.scan(photos)
    assert [one.path.name for one in report.skipped] == ["cut.jpg", "empty.jpg", "text.jpg"]
    assert (report.unchanged, report.others) == (22, {"other": 1})
    quick.examined.clear()
    assert quick.scan(photos).skipped == quick.status().skipped == report.skipped
    assert quick.examined == []
    (photos / "cut.jpg").unlink()
    assert len(quick.scan(photos, retry=True).skipped) == len(quick.examined) == 2
    assert len(quick.status().skipped) == 2


def test_a_name_that_is_not_utf8_is_kept_as_it_is(quick, photos):
    path = photos / os.fsdecode(b"caf\xe9.jpg")
    try:
        next(photos.rglob("*.jpg")).rename(path)
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    quick.scan(photos)
    assert quick.faces(photo=path)[0].path == path


def test_a_missing_folder_is_an_error(quick, tmp_path):
    with pytest.raises(NotFoundError, match="no file or folder"):
        quick.scan(tmp_path / "typo")


def test_packs_are_never_mixed(quick, photos, pack_folder):
    with Library(quick.folder, model=pack_folder) as other, pytest.raises(ModelError, match="use"):
        other.scan(photos)
    with pytest.raises(ModelError, match="another kind"):
        quick.add_descriptors(np.eye(128), match_distance=0.5)


def test_offline_photos_wait_out_a_change_of_pack(quick, photos, pack_folder):
    named = ids(quick.faces(quick.name(1, "Named").id))
    away = (photos / "1992").rename(photos.with_name("away"))
    report = quick.use_model(pack_folder)
    assert report.offline == quick.status().outdated == len(list(away.iterdir()))
    assert named <= ids(quick.faces("Named"))
    away.rename(photos / "1992")
    assert quick.scan(photos).analysed == report.offline
    assert (ids(quick.faces("Named")), len(quick.people())) == (named, 4)


def test_tags_become_decisions_that_yield_to_the_user(quick, photos):
    face = next(f for f in quick.faces(1) if len(quick.faces(photo=f.photo)) == 1)
    off = face.box._replace(left=face.box.left + face.box.width // 10)
    write_regions(face.path, [Region(off, "Tagged"), Region(Box(1, 1, 12, 12), "Unseen")])
    assert quick.scan(photos).tagged == 2
    assert {f.name for f in quick.faces(photo=face.path)} == {"Tagged", "Unseen"}
    assert quick.face(face.id).state == "confirmed"
    assert quick.person("Tagged").suggested >= 4

    write_regions(face.path, [Region(off, "Retagged")])
    quick.scan(photos)
    assert quick.face(face.id).name == "Retagged"

    quick.assign("Mine", face.id)
    write_regions(face.path, [Region(off, "Theirs")])
    quick.scan(photos)
    assert quick.face(face.id).name == "Mine"


def test_tags_that_were_written_do_not_bring_an_undone_name_back(quick, photos):
    person = quick.name(1, "Undone")
    path = quick.faces(1)[0].path
    assert len(quick.write_tags().written) == person.photos
    assert quick.write_tags().written == ()
    assert quick.scan(photos).unchanged == 22
    quick.undo()
    os.utime(f"{path}.xmp", (0, 0))
    assert quick.scan(photos).known == 1
    assert quick.people("named") == []
    quick.write_tags()
    assert read_regions(open_photo(path), path) == []


def test_tags_of_other_tools_import_as_one_face_a_person(data, pack_folder, tmp_path):
    with Library(tmp_path, model=pack_folder) as library:
        library.scan(data / "face-tags")
        photos = sorted((data / "face-tags").glob("*.jpg"))
        for path in photos:
            regions = [region for region in read_regions(open_photo(path), path) if region.name]
            faces = library.faces(photo=path)
            assert regions
            assert sorted(f.name for f in faces if f.confirmed) == sorted(r.name for r in regions)
            assert all(a.box.overlap(b.box) < 0.2 for a in faces for b in faces if a != b)


def test_own_descriptors(album, tmp_path):
    paths = sorted(album.truth)[:6]
    descriptors = np.repeat(np.eye(32)[:2], 3, axis=0) + np.random.default_rng(0).normal(
        scale=0.05, size=(6, 32)
    )
    with Library(tmp_path / "library") as library:
        faces = library.add_descriptors(descriptors, match_distance=0.6, photos=paths)
        assert library.add_descriptors(descriptors, match_distance=0.6, photos=paths) == faces
        library.group()
        assert [person.faces for person in library.people()] == [3, 3]
        assert library.export(tmp_path / "out").exported == 6
        with pytest.raises(InputError, match="2 items"):
            library.add_descriptors(descriptors, match_distance=0.6, photos=paths[:2])
        with pytest.raises(ModelError, match="own descriptors"):
            library.scan(album.folder)


def portrait_of(library, person):
    return next(f for f in library.faces(person) if len(library.faces(photo=f.photo)) == 1)


@pytest.mark.parametrize("also", ["has a copy", "is being copied", "moves"])
def test_a_retouched_photo_keeps_its_decisions_and_their_undo(quick, photos, also):
    quick.name(1, "Named")
    quick.reject((face := portrait_of(quick, 1)).id)
    (photos / "z").mkdir()
    path, twin = face.path, photos / "z" / face.path.name
    shutil.copy(path, twin)
    if also == "has a copy":
        quick.scan(photos)
    elif also == "moves":
        path.unlink()
        path = twin
    rate(path)
    assert quick.scan(photos).skipped == ()
    quick.group(full=True)
    assert [quick.faces(photo=one)[0].name for one in (path, twin)] == [None, None]
    quick.undo()
    assert [quick.faces(photo=one)[0].state for one in (path, twin)] == ["confirmed"] * 2


def test_a_rating_does_not_bring_a_forgotten_face_back(quick, photos):
    face = portrait_of(quick, 1)
    quick.forget_person(1)
    rate(face.path)
    quick.scan(photos)
    assert quick.faces(photo=face.path) == []


def test_a_sidecar_does_not_name_the_photo_that_replaces_its_own(quick, photos):
    quick.name(1, "Tagged")
    quick.write_tags()
    face, other = portrait_of(quick, 1), portrait_of(quick, 2)
    Image.open(other.path).save(face.path, quality=80)
    assert quick.scan(photos).tagged == 0
    assert [(f.person, f.name) for f in quick.faces(photo=face.path)] == [(2, None)]
    quick.write_tags()
    assert read_regions(open_photo(face.path), face.path) == []


def test_export_groups_first_and_a_rebuilt_library_takes_its_export_over(photos, tmp_path):
    for expected in (26, 0):
        with QuickLibrary(tmp_path / "library", model="dlib") as library:
            library.scan(photos)
            report = library.export(tmp_path / "out")
        assert (len(report.folders), report.written) == (4, expected)
        shutil.rmtree(tmp_path / "library")


def test_a_scan_fills_in_the_sources_of_older_dates_and_describes_nothing(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number, (name, model) in enumerate(
        [("a.jpg", "D700"), ("b.png", ""), ("c.jpg", "VueScan")]
    ):
        exif = exif_of(DateTimeOriginal="2020:07:02 10:00:00", Model=model)
        side_by_side([orl_faces()[1][number]]).save(folder / name, exif=exif)
    with QuickLibrary(tmp_path / "library", model="dlib") as library:
        library.scan(folder)
        library.group()
        for as_migrated in (
            "UPDATE photos SET date_source = NULL, own_source = NULL",
            "UPDATE files SET touched = ''",
            "DELETE FROM sketches",
        ):
            library._db.run(as_migrated)
        assert np.isnan(library.descriptors()[1].taken).all()
        library.notify = (said := []).append
        library.born(library.assign("Child", 1).id, 2000)
        assert "dates of 3 photos" in said[0]
        library.undo(2)
        library.examined.clear()
        assert library.scan(folder).unchanged == 3
        assert [bool(task.known) for task in library.examined] == [True] * 3
        assert np.nan_to_num(library.descriptors()[1].taken).tolist() == [2020.5, 2020.5, 0]
        assert library.status().waiting == 2
