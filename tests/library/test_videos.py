"""Videos of the album's people, with the real networks."""

import csv
import shutil
from collections import defaultdict
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from benchmarks.films import Coding, Shot, filmed, write_video
from facefold import Library
from facefold.photos import kinds
from tests.support import QuickLibrary

CODING = Coding(size=(480, 200), rate=4, bits_a_pixel=1)


@pytest.fixture(scope="module")
def portraits(data):
    """Four photos each of three people."""
    folders = (f for f in sorted((data / "lfw").iterdir()) if len(list(f.glob("*.jpg"))) > 7)
    return [sorted(folder.iterdir())[:4] for folder in islice(folders, 3)]


@pytest.fixture(scope="module")
def _scanned(portraits, pack_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos") / "photos"
    folder.mkdir()
    a, b, c = portraits
    for photo in (*a[:2], *b[:2], *c[:2]):
        shutil.copy(photo, folder)
    shots = [Shot([a[2]], 2), Shot([a[3], b[2]], 2)]
    write_video(folder / "party.mp4", filmed(shots, CODING), CODING)
    (folder / "broken.mov").write_bytes((folder / "party.mp4").read_bytes()[:999])
    with Library(folder.with_name("library"), model=pack_folder) as library:
        report = library.scan(folder, workers=1)
        for name, photos in zip("ABC", portraits, strict=True):
            stills = [library.faces(photo=folder / photo.name) for photo in photos[:2]]
            library.assign(name, [max(faces, key=lambda f: f.box.width).id for faces in stills])
        library.group()
    return folder, report


@pytest.fixture
def party(_scanned):
    return _scanned[0] / "party.mp4"


@pytest.fixture
def family(_scanned, tmp_path):
    copy = shutil.copytree(_scanned[0].with_name("library"), tmp_path / "library")
    with QuickLibrary(copy) as library:
        yield library


def showing(library, video):
    return [name for name in "ABC" if video in {photo.path for photo in library.find(name)}]


def test_a_video_goes_to_everyone_in_it_and_a_damaged_one_costs_only_itself(
    _scanned, family, party, tmp_path
):
    report = _scanned[1]
    assert (report.analysed, report.videos) == (7, 1)
    assert [each.path.name for each in report.skipped] == ["broken.mov"]
    family.export(tmp_path / "out")
    assert sorted(path.parent.name for path in tmp_path.glob("out/?/party.mp4")) == ["A", "B"]
    assert family.photo(party).duration == 4
    assert all(2 <= face.time < 4 for face in family.faces("B", photo=party))
    assert family.scan(party.parent).unchanged == 7
    assert family.scan(party.parent, videos=False).others == {"video": 2}
    assert showing(family, party) == ["A", "B"]


def test_a_face_shows_in_its_own_frame_and_can_be_drawn_in_any(family, party):
    face = family.faces("B", photo=party)[0]
    first, later = (family.picture(party, frame).pixels().astype(int) for frame in (0, face.frame))
    assert np.abs(first - later).mean() > 10
    drawn = family.draw(party, face.box, "C", 1)
    assert (drawn.time, drawn.id != face.id) == (1, True)
    assert showing(family, party) == ["A", "B", "C"]


def test_who_names_each_track_once(family, party, tmp_path):
    matches = family.who(party).matches
    assert {match.name for match in matches} - {None} == {"A", "B"}
    assert all(match.time is not None for match in matches)
    assert len(family.annotate(matches, tmp_path)) == len({match.time for match in matches})


@pytest.fixture(scope="module")
def _signers(data, pack_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signers")
    shutil.copytree(data / "videos" / "signers", folder / "clips")
    with QuickLibrary(folder / "library", model=pack_folder) as library:
        library.scan(folder / "clips")
        library.group()
    return folder


@pytest.fixture
def signers(_signers, tmp_path):
    with QuickLibrary(shutil.copytree(_signers / "library", tmp_path / "library")) as library:
        yield library


def clips_of(library, person):
    return {photo.path.name for photo in library.find(person)}


def test_the_signers_are_five_people_and_no_skull(signers, _signers):
    truth = defaultdict(set)
    with (_signers / "clips" / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            truth[row["person"]].add(row["path"])
    found = [clips_of(signers, person.id) for person in signers.people()]
    assert sorted(map(sorted, found)) == sorted(map(sorted, truth.values()))


def test_one_track_is_one_witness(_signers, pack_folder, tmp_path):
    with QuickLibrary(tmp_path, model=pack_folder) as library:
        library.scan(_signers / "clips" / "night.mkv")
        library.group()
        assert len(library.faces()) == 3
        assert (library.people(), library.status().seen_once) == ([], 1)


@pytest.mark.parametrize("decision", ["reject", "ignore", "split"])
def test_a_decision_about_any_face_holds_for_its_track(signers, _signers, tmp_path, decision):
    clip = _signers / "clips" / "night.mkv"
    last = signers.faces(photo=clip)[-1]
    person = signers.name(last.person, "D").id
    getattr(signers, decision)(last.id)
    signers.regroup(full=True)
    assert clips_of(signers, person) == {"eat.mkv", "sister.mkv"}
    signers.dump_decisions(tmp_path / "dump.json")
    signers.undo()
    assert {face.person for face in signers.faces(photo=clip)} == {person}
    with QuickLibrary(tmp_path / "new", model=signers.pack_name()) as other:
        other.restore_decisions(tmp_path / "dump.json")
        other.scan(clip.parent)
        assert clips_of(other, "D") == {"eat.mkv", "sister.mkv"}
        assert len(other.faces(photo=clip)) == 3


def test_decisions_outlast_a_new_tag_and_another_pack(_signers, pack_folder, tmp_path):
    clip = tmp_path / "night.mkv"
    shutil.copy(_signers / "clips" / clip.name, clip)
    with QuickLibrary(tmp_path / "library", model=pack_folder) as library:
        library.scan(clip)
        library.assign("D", library.faces()[0].id)
        before = [(face.id, face.time, face.name) for face in library.faces()]
        clip.write_bytes(clip.read_bytes().replace(b"VideoHandler", b"OtherHandler"))
        library.scan(clip)
        assert [(face.id, face.time, face.name) for face in library.faces()] == before
        library.use_model("dlib")
        assert [(face.id, face.time, face.name) for face in library.faces()] == before
        assert len(library.descriptors()[0]) == 1


def test_every_page_of_a_tiff_is_searched(family, portraits, tmp_path):
    first, *others = (Image.open(each[3]) for each in (*portraits, portraits[0]))
    first.save(tiff := tmp_path / "album.tif", save_all=True, append_images=others)
    family.scan(tiff)
    faces = [face for face in family.faces(photo=tiff) if face.name]
    assert [(face.page, face.name) for face in faces] == list(enumerate("ABCA", 1))


def test_a_file_of_unknown_kind_is_opened_once(family, portraits, tmp_path, monkeypatch):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/notes.xyz").write_text("no photo")
    shutil.copy(portraits[0][2], tmp_path / "files/FILE0001")
    assert family.scan(tmp_path / "files").analysed == 1
    monkeypatch.setattr(kinds, "open_regular", lambda path: pytest.fail(f"opened {path}"))
    assert family.scan(tmp_path / "files").unchanged == 1


def test_a_photo_that_moves_into_the_cloud_keeps_its_faces(family, portraits, tmp_path):
    (tmp_path / "cloud").mkdir()
    photo = tmp_path / "cloud/a.jpg"
    shutil.copy(portraits[0][2], photo)
    family.scan(photo.parent)
    photo.rename(photo.with_name(".a.jpg.icloud"))
    report = family.scan(photo.parent)
    assert (report.others, report.deleted) == ({"cloud": 1}, 0)
    assert photo in {each.path for each in family.find("A")}
