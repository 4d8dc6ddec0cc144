import json
import shutil
from datetime import date

import numpy as np
import pytest
from PIL import Image

from facefold import Library
from facefold.errors import DecisionError, InputError
from facefold.records import GroupSettings
from tests.support import exif_of, ids, run

BEFORE, AFTER = "2023:07:31 23:59:59", "2023:08:01 00:00:00"
TIGHT = GroupSettings(cutoff=0.15)


def add(library, centre, dates, **tags):
    """A photo for each date, with one face near `centre`."""
    start = library.status().photos
    files = [library.folder.parent / f"{start + n}.png" for n in range(len(dates))]
    for n, (file, taken) in enumerate(zip(files, dates, strict=True)):
        exif = exif_of(DateTimeOriginal=taken, **tags) if taken else b""
        Image.new("L", (8, 8), start + n).save(file, exif=exif)
    noise = 0.02 * np.random.default_rng(start).normal(size=(len(dates), 64))
    return library.add_descriptors(centre + noise, match_distance=0.6, photos=files)


@pytest.fixture
def family(tmp_path):
    """Person 1 has two faces from before August 2023, and then six that cannot be held to be."""
    with Library(tmp_path / "library") as library:
        add(library, np.eye(64)[0], [BEFORE, BEFORE, AFTER, AFTER, AFTER, None])
        add(library, np.eye(64)[0], [BEFORE, BEFORE], Model="CanoScan LiDE 220")
        add(library, np.eye(64)[1], [BEFORE] * 4)
        add(library, np.eye(64)[2], [BEFORE, AFTER, AFTER])
        for other in range(3, 12):
            add(library, np.eye(64)[other], [None] * 2)
        library.group(TIGHT)
        assert [library.person(person).faces for person in (1, 2, 3)] == [8, 4, 3]
        yield library


def test_grouping_is_given_trusted_dates_and_births(family):
    family.born(1, "2023-08")
    _, faces = family.descriptors()
    assert faces.births == {1: pytest.approx(2023 + 212 / 365)}
    assert faces.taken.dtype == np.float32
    assert (faces.taken[:2] < faces.births[1]).all()
    assert (faces.taken[2:5] == faces.births[1]).all()
    assert np.isnan(faces.taken[5:8]).all()
    some = faces.take(np.array([5, 2]))
    assert (some.births, some.taken[1]) == (faces.births, faces.taken[2])


def test_earlier_faces_are_released_unless_confirmed_in_one_step_of_undo(family):
    family.confirm(1)
    before = family.faces()
    report = family.born(1, date(2023, 8, 1))
    assert (ids(report.kept), ids(report.released)) == ({1}, {2})
    assert (report.person.born, report.person.faces) == ("2023-08-01", 7)
    assert family.face(2).person is None
    family.undo()
    assert (family.faces(), family.person(1).born) == (before, None)


def test_a_birth_date_can_be_changed_and_removed(family):
    family.born(1, "2023-08")
    assert family.born(1, 2023).person.born == "2023"
    assert family.born(1, None).person.born is None
    family.group(TIGHT)
    assert family.person(1).faces == 8
    with pytest.raises(DecisionError, match="no birth date"):
        family.born(1, None)


def test_a_birth_date_that_cannot_be_changes_nothing(family):
    with pytest.raises(InputError, match="future"):
        family.born(1, date.today().year + 1)
    with pytest.raises(DecisionError, match="every photo of person 2"):
        family.born(2, "2023-08")
    assert (family.history(), family.person(2).faces) == ([], 4)


@pytest.mark.parametrize("knows", [1, 3])
def test_a_merge_keeps_the_birth_date_and_takes_no_earlier_face(family, knows):
    family.born(knows, "2023-08")
    merged = family.merge(1, 3)
    assert (merged.born, merged.faces) == ("2023-08", 6 + 2)
    with pytest.raises(DecisionError, match="every photo of person 2"):
        family.merge(merged.id, 2)


def test_a_merge_takes_the_more_exact_date_and_refuses_two_that_differ(family):
    family.born(1, 2020)
    family.born(2, "2020-03-04")
    family.born(3, "2020-04")
    family.name(family.merge(1, 2).id, "Child")
    assert family.person("Child").born == "2020-03-04"
    for merge in (lambda: family.merge("Child", 3), lambda: family.name(3, "Child")):
        with pytest.raises(DecisionError, match=r"2020-03-04.*2020-04"):
            merge()


def test_no_question_offers_an_earlier_face(family):
    ahead, behind = np.eye(64)[20], 0.7 * np.eye(64)[20] + 0.7 * np.eye(64)[21]
    young, mixed = add(family, ahead, [AFTER] * 6), add(family, behind, [AFTER] * 5 + [BEFORE])
    family.group(TIGHT, full=True)
    pair = {family.face(young[0]).person, family.face(mixed[0]).person}

    def asked():
        return any(
            {one.person.id, one.other and one.other.id} == pair for one in family.suggestions()
        )

    assert asked()
    family.born(family.face(young[0]).person, "2023-08")
    assert not asked()
    family.born(family.face(young[0]).person, "2023-07")
    assert asked()


def test_a_birth_date_travels_in_a_dump_and_goes_with_its_person(family, tmp_path):
    family.assign("Child", [3, 4])
    family.born("Child", "2023-08-01")
    family.dump_decisions(file := tmp_path / "decisions.json")
    family.undo(2)
    family.restore_decisions(file)
    assert family.person("Child").born == "2023-08-01"
    family.born("Child", "1999-09-19")
    family.forget_person("Child")
    assert not any(b"1999-09-19" in path.read_bytes() for path in family.folder.iterdir())


def test_a_dump_with_a_bad_birth_date_is_refused(family, tmp_path):
    family.born(1, 2020)
    family.dump_decisions(file := tmp_path / "decisions.json")
    file.write_text(file.read_text().replace('"2020"', '"soon"'))
    with pytest.raises(InputError, match=r"born.*year first"):
        family.restore_decisions(file)


def test_the_command_on_real_photos(data, pack_folder, tmp_path):
    photos = shutil.copytree(data / "cases" / "before-birth", tmp_path / "photos")
    early = [photos / f"p{n}.jpg" for n in (2, 3, 4)]
    with Library(tmp_path / "library", model=pack_folder) as library:
        library.scan(photos)
        library.group()
        library.name(library.faces(photo=photos / "p5.jpg")[0].person, "Child")
        kept = {face.path for face in library.faces("Child")} & set(early)
        said = run("born", "child", "2023-08", "--library", library.folder).stdout
        assert kept and {path for path in photos.iterdir() if str(path) in said} == kept
        listed = json.loads(run("people", "--json", "--library", library.folder).stdout)
        assert [person["born"] for person in listed if person["name"]] == ["2023-08"]
        named = {match.path for match in library.who(photos).matches if match.name}
        assert named == set(photos.iterdir()) - set(early)
        assert run("born", "child", "--library", library.folder).returncode == 2
        assert run("born", "child", "--remove", "--library", library.folder).returncode == 0
        assert library.person("Child").born is None
