import json
import shutil
import threading
from datetime import date

import numpy as np
import pytest
from PIL import Image

from examples.make_sample import orl_faces, side_by_side
from facefold import Library
from facefold.errors import DecisionError, InputError, NotFoundError
from facefold.people import regroup
from facefold.records import GroupSettings
from tests.support import ids


def subjects(album):
    return sorted({cast[0] for cast in album.truth.values()})


def person_of(library, album, subject):
    path = next(path for path, cast in album.truth.items() if cast == (subject,))
    return library.faces(photo=path)[0].person


def unseen_photo(folder, subject, number=9):
    folder.mkdir(exist_ok=True)
    path = folder / f"{subject}-{number}.jpg"
    side_by_side([orl_faces()[subject][number]]).save(path, quality=92)
    return path


def test_names_outlast_new_photos_and_any_cutoff(library, album, tmp_path):
    for subject in subjects(album)[:3]:
        library.name(person_of(library, album, subject), f"Subject {subject}")
    confirmed = {face.id: face.name for face in library.faces() if face.confirmed}
    assert len(set(confirmed.values())) == 3
    library.scan(unseen_photo(tmp_path / "new", subjects(album)[0]))
    for cutoff in (0.001, 1.5, None):
        library.group(GroupSettings(cutoff=cutoff))
        assert {face.id: face.name for face in library.faces() if face.confirmed} == confirmed


def test_a_new_photo_gets_the_name_as_a_suggestion(library, album, tmp_path):
    subject = subjects(album)[1]
    library.name(person_of(library, album, subject), "One")
    library.scan(path := unseen_photo(tmp_path / "new", subject))
    [face] = library.faces(photo=path)
    assert (face.name, face.state) == ("One", "suggested")
    assert library.faces("one", doubtful_first=True)[0] == face
    library.name("one", "Renamed")
    assert library.person("Renamed").suggested == 1
    library.confirm(face.id)
    assert library.face(face.id).state == "confirmed"


def test_one_name_merges_and_two_names_refuse_to(library):
    a, b, c, _ = library.people()
    library.name(a.id, "Zoë")
    assert library.name(b.id, " Zoe\u0308 ").faces == a.faces + b.faces
    assert [person.name for person in library.people(search="ZOE")] == ["Zoë"]
    with pytest.raises(NotFoundError):
        library.person("Zoe")
    library.name(c.id, "Other")
    with pytest.raises(DecisionError, match="different names"):
        library.merge("ZOË", "other")


def test_letter_case_does_not_tell_names_apart(library):
    a, b, c, _ = library.people()
    library.name(a.id, "Sam")
    merged = library.name(b.id, "sam")
    assert (merged.name, merged.faces) == ("Sam", a.faces + b.faces)
    assert library.name("sam", "SAM").name == "SAM"
    with pytest.raises(DecisionError, match="already in the library"):
        library.split(library.faces(c.id)[0].id, "Sam")


def test_an_older_dump_with_sam_and_sam_keeps_them_two_people(library, tmp_path):
    a, b, c, _ = library.people()
    library.name(a.id, "Sam")
    library.name(b.id, "Other")
    library.dump_decisions(file := tmp_path / "decisions.json")
    file.write_text(file.read_text().replace('"Other"', '"sam"'))
    library.restore_decisions(file)
    assert (library.person("Sam").faces, library.person("sam").faces) == (a.faces, b.faces)
    with pytest.raises(InputError, match="could be"):
        library.name(c.id, "SAM")
    assert library.name(c.id, "sam").faces == b.faces + c.faces
    assert library.name("sam", "Sam").faces == a.faces + b.faces + c.faces


def test_a_name_that_is_someone_elses_id_is_never_guessed(library):
    library.name(1, "2")
    with pytest.raises(InputError, match="id:2"):
        library.person("2")
    assert (library.person("id:2").id, library.person("name:2").id) == (2, 1)


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "a\x1b[31m", "x" * 1001, "\udcff"])
def test_what_is_no_name_is_refused(library, name):
    with pytest.raises(InputError):
        library.name(1, name)
    assert library.history() == []


def test_a_rejected_face_stays_out_through_rescans_and_merges(library, album):
    a, b, *_ = library.people()
    face = library.faces(a.id)[0].id
    library.reject(face)
    library.scan(album.folder)
    library.assign(b.id, face)
    merged = library.merge(a.id, b.id)
    library.group(GroupSettings(cutoff=1.5))
    assert face not in ids(library.faces(merged.id))


def test_ignored_faces_stay_hidden(library, album, tmp_path):
    subject = subjects(album)[0]
    library.ignore_person(stranger := person_of(library, album, subject))
    library.ignore(speck := library.faces()[0].id)
    library.scan([album.folder, path := unseen_photo(tmp_path / "new", subject)])
    library.group(full=True)
    assert stranger not in ids(library.people())
    assert speck not in ids(library.faces())
    assert path not in {face.path for face in library.faces()}
    library.unignore(speck)
    library.unignore_person(stranger)
    library.group()
    assert len(library.people()) == 4
    assert library.face(speck).person


def test_a_drawn_face_is_exported_and_is_no_exemplar(library, album, tmp_path):
    path = next(iter(album.truth))
    face = library.draw(path, (2, 2, 20, 20), "Back of a head")
    assert library.thumbnail(face.id).startswith(b"\xff\xd8")
    library.group(full=True)
    assert face.id not in library.descriptors()[0]
    library.export(tmp_path / "out")
    assert [file.name for file in (tmp_path / "out" / "Back of a head").iterdir()] == [path.name]
    with pytest.raises(InputError, match="not inside"):
        library.draw(path, (2, 2, 2000, 20), "Back of a head")
    library.undo()
    with pytest.raises(NotFoundError):
        library.face(face.id)


def test_two_lobes_are_suggested_and_either_answer_lasts(tmp_path):
    random = np.random.default_rng(0)
    centres = random.normal(size=(12, 64))
    centres[1] = 0.7 * centres[0] + 0.7 * centres[1]
    descriptors = np.repeat(centres, 6, axis=0) + 0.2 * random.normal(size=(72, 64))
    with Library(tmp_path) as library:
        faces = library.add_descriptors(descriptors, match_distance=0.6)
        library.group(GroupSettings(cutoff=0.15))
        lobes = {library.face(faces[0]).person, library.face(faces[6]).person}
        first = library.suggestions()[0]
        assert {first.person.id, first.other.id} == lobes
        library.answer(first.face, first.other_face, same=False)
        library.group(GroupSettings(cutoff=0.15), full=True)
        assert all({s.person.id, s.other and s.other.id} != lobes for s in library.suggestions())
        library.undo()
        library.answer(first.face, first.other_face, same=True)
        library.group(full=True)
        assert library.person(library.face(faces[0]).person).faces == 12


def test_decisions_made_during_a_grouping_win(library, monkeypatch):
    a, b, *_ = library.people()
    face = library.faces(a.id)[0].id
    group_faces = regroup.group_faces

    def decide():
        library.split(face, "Split")
        library.name(b.id, "Named")

    def overtaken(*args, **options):
        (user := threading.Thread(target=decide)).start()
        user.join()
        return group_faces(*args, **options)

    monkeypatch.setattr(regroup, "group_faces", overtaken)
    library.group(GroupSettings(cutoff=0.001))
    assert ids(library.faces("Split")) == {face}
    assert library.person("Named").faces == b.faces


def test_enroll_and_who(album, tmp_path):
    known, stranger, bystander = subjects(album)[:3]
    examples = tmp_path / "examples"
    for number in (0, 1):
        unseen_photo(examples, known, number)
    side_by_side([orl_faces()[bystander][0], orl_faces()[known][2]]).save(examples / "two.jpg")
    with Library(tmp_path / "library", model="dlib") as library:
        assert library.enroll("Known", examples).used == 3
        queries = [
            unseen_photo(tmp_path / "q", subject) for subject in (known, stranger, bystander)
        ]
        matches = library.who(queries).matches
        assert {match.path: match.name for match in matches} == dict(
            zip(queries, ["Known", None, None], strict=True)
        )
        assert library.status().photos == 3
        [picture] = library.annotate(matches[:1], tmp_path / "q")
        assert picture not in queries
        assert Image.open(picture).width >= Image.open(matches[0].path).width


def test_find_and_around(library, album, tmp_path):
    a, b, _ = next(cast for cast in album.truth.values() if len(cast) == 3)
    one, two = person_of(library, album, a), person_of(library, album, b)

    def paths(*args, **options):
        return {photo.path for photo in library.find(*args, **options)}

    with_a = {path for path, cast in album.truth.items() if a in cast}
    with_b = {path for path, cast in album.truth.items() if b in cast}
    assert paths([one, two]) == with_a & with_b
    assert paths(one, without=two) == with_a - with_b
    assert paths(one, until=date(1900, 1, 1)) == set()
    assert paths(one, since=date(1900, 1, 1)) == with_a
    assert library.around(one)[0].id == one
    library.name(two, "Named")
    assert ids(library.around(one, "named")) == {two}
    assert sum(person.rank for person in library.people()) == pytest.approx(1)
    library.export_found(library.find([one, two]), tmp_path / "both")
    assert {path.name for path in (tmp_path / "both").glob("*.jpg")} == {
        path.name for path in with_a & with_b
    }


def test_find_dates_a_photo_by_its_camera_clock(library, album, tmp_path):
    subject, exif = subjects(album)[0], Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "1999:12:31 23:30:00"
    side_by_side([orl_faces()[subject][8]]).save(path := tmp_path / "eve.jpg", exif=exif)
    library.scan(path)
    person = library.assign("Dated", ids(library.faces(photo=path))).id
    day = date(1999, 12, 31)
    assert [photo.path for photo in library.find(person, since=day, until=day)] == [path]
    assert library.find(person, since=date(2000, 1, 1)) == []


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_forgetting_a_person_leaves_no_trace(library, album, pack_folder):
    person = library.name(1, "Forgettable")
    library.scan(album.folder)
    numbers, faces = library.descriptors()
    mine = faces.person == person.id
    traces = [b"Forgettable", *(row.tobytes()[:64] for row in faces.descriptors[mine])]
    traces += [library.thumbnail(face)[-200:-100] for face in numbers[mine]]
    assert all(trace in all_bytes(library.folder) for trace in traces)
    library.name(2, "Kept")
    assert library.forget_person("forgettable") == person.faces
    assert not any(trace in all_bytes(library.folder) for trace in traces)
    left = ids(library.faces())
    library.use_model(pack_folder)
    assert ids(library.faces()) == left
    assert library.person("Kept").faces


def test_forgetting_a_path_spares_photos_with_copies_elsewhere(library, album, tmp_path):
    backup = shutil.copytree(album.folder, tmp_path / "private backup")
    only_there = unseen_photo(backup, subjects(album)[0])
    library.scan(backup)
    thumbnail = library.thumbnail(library.faces(photo=only_there)[0].id)
    assert library.forget_path(backup) == 1
    assert library.status().files == len(album.truth)
    assert thumbnail[-200:-100] not in all_bytes(library.folder)
    assert b"private backup" not in all_bytes(library.folder)


@pytest.mark.parametrize("scan_first", [True, False])
def test_decisions_travel_as_json(library, album, tmp_path, scan_first):
    a, b, c, _ = library.people()
    library.name(a.id, "Ünï/code")
    library.reject(rejected := library.faces(a.id)[0].id)
    library.ignore_person(b.id)
    library.ignore(library.faces(c.id)[0].id)
    library.set_cover(library.faces(a.id)[-1].id)
    library.draw(next(iter(album.truth)), (2, 2, 20, 20), "Drawn")
    library.keep_apart(a.id, c.id)
    library.group(full=True)
    library.dump_decisions(file := tmp_path / "decisions.json")
    assert json.loads(file.read_text("utf-8"))["people"][0]["faces"][0].keys() >= {"photo", "box"}

    def seen(one):
        covers = {person.cover for person in one.people("named")}
        return {(f.path, f.box, f.name, f.state, f.id in covers) for f in one.faces()}

    with Library(tmp_path / "new", model="dlib") as new:
        if scan_first:
            new.scan(album.folder)
        new.restore_decisions(file)
        new.scan(album.folder)
        new.group()
        assert seen(new) == seen(library)
        assert library.face(rejected).name is None
        assert all(new.thumbnail(face.id) for face in new.faces())


def test_a_dump_replaces_only_a_dump_and_a_bad_one_changes_nothing(library, tmp_path):
    (file := tmp_path / "notes.json").write_text('{"people": 3}')
    with pytest.raises(InputError, match="left as it is"):
        library.dump_decisions(file)
    with pytest.raises(InputError, match="format"):
        library.restore_decisions(file)
    assert library.history() == []


def test_an_empty_library_does_not_replace_a_dump(library, tmp_path):
    library.name("Person 1", "Kept")
    library.dump_decisions(file := tmp_path / "decisions.json")
    with Library(tmp_path / "typo") as empty, pytest.raises(InputError, match="no decisions"):
        empty.dump_decisions(file)
    assert "Kept" in file.read_text("utf-8")


def test_restoring_keeps_ids_and_erases_the_forgotten(library, album, tmp_path):
    other = Library(shutil.copytree(library.folder, tmp_path / "other"))
    library.confirm_person(2)
    erased = library.forget_person(1)
    library.dump_decisions(file := tmp_path / "decisions.json")
    with other:
        described = len(other.descriptors()[0])
        trace = other.thumbnail(other.faces(1)[0].id)[-200:-100]
        for _ in range(2):
            other.restore_decisions(file)
            assert other.faces(2) == library.faces(2)
        assert len(other.descriptors()[0]) == described - erased
        assert trace not in all_bytes(other.folder)


def test_enrolling_someone_already_decided_never_learns_the_bystander(library, album, tmp_path):
    subject, bystander = subjects(album)[0], 40
    person = person_of(library, album, subject)
    side_by_side([orl_faces()[bystander][0], orl_faces()[subject][8]]).save(tmp_path / "two.jpg")
    examples = [tmp_path / "two.jpg", *(p for p, cast in album.truth.items() if cast == (subject,))]
    library.scan(examples)
    library.group()
    library.name(person, "Short")
    with pytest.raises(DecisionError, match="show Short"):
        library.enroll("Long name", examples)
    library.unname(person)
    faces = ids(library.faces(person))
    assert ids(library.faces(library.enroll("Long name", examples).person.id)) == faces


def test_undoing_a_mistaken_enrolment_takes_back_what_it_drew_in(library, album):
    subject = subjects(album)[0]
    library.draw(next(iter(album.truth)), (1, 1, 9, 9), "Wrong")
    example = next(path for path, cast in album.truth.items() if cast == (subject,))
    assert library.enroll("Wrong", example).person.suggested
    library.undo()
    assert library.person("Wrong").faces == 1
