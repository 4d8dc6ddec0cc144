"""Rosters, from the spreadsheet to the zips."""

import zipfile

import numpy as np
import pytest
from PIL import Image

from examples.make_sample import orl_faces, side_by_side
from facefold import Library
from facefold.catalog import recipients
from facefold.decisions.roster import read_roster
from facefold.errors import DecisionError, InputError
from facefold.people import regroup
from facefold.people.references import dominant, look_alikes
from facefold.records import Box, GroupSettings
from tests.export.shelf import picture, unzipped
from tests.support import QuickLibrary

ANNA, BO, CY, DEE, ABSENT = 1, 5, 10, 11, 40


@pytest.fixture
def event(library):
    with QuickLibrary(library.folder) as quick:
        yield quick


@pytest.fixture
def roster(tmp_path):
    """Each row is a name, the subjects in its photo from left to right, and maybe a face."""

    def roster(*rows):
        lines = ["Name,Photo,Face"]
        for name, subjects, *face in rows:
            photo = "-".join(f"{subject}.{shot}" for subject, shot in subjects) + ".jpg"
            if subjects:
                portraits = [orl_faces()[subject][shot] for subject, shot in subjects]
                side_by_side(portraits).save(tmp_path / photo, quality=92)
            lines.append(",".join([name, photo if subjects else "", *map(str, face)]))
        (tmp_path / "roster.csv").write_text("\n".join(lines))
        return tmp_path / "roster.csv"

    return roster


def test_each_guest_gets_their_photos_and_no_selfie(event, album, roster, tmp_path, monkeypatch):
    groupings, real = [], regroup.group_faces
    monkeypatch.setattr(
        regroup, "group_faces", lambda *a, **k: groupings.append(1) or real(*a, **k)
    )
    file = roster(
        ("Anna", [(ANNA, 9)]),
        ("Bo", [(CY, 9), (BO, 9)], 2),
        ("Cy", [(CY, 9), (BO, 9)]),
        ("Absent", [(ABSENT, 0)]),
        ("Shy", []),
    )
    event.enroll_roster(file)
    # A larger copy of a selfie lies among the event's photos.
    with Image.open(tmp_path / f"{ANNA}.9.jpg") as selfie:
        selfie.resize((2 * selfie.width, 2 * selfie.height)).save(tmp_path / "copy.jpg")
    assert (len(groupings), len(event.history())) == (1, 1)
    event.scan(tmp_path / "copy.jpg")
    report = event.enroll_roster(file)
    assert [(row.line, row.name) for row in report.left_out] == [(4, "Cy"), (6, "Shy")]
    assert "column headed Face" in report.left_out[0].reason

    exported = event.export(tmp_path / "out", only="named", zip=True)
    assert exported.got_nothing == ("Absent", "Cy", "Shy")
    for name, subject in (("Anna", ANNA), ("Bo", BO)):
        theirs = {path.name: path.read_bytes() for path, on in album.truth.items() if subject in on}
        assert unzipped(tmp_path / "out" / f"{name}.zip") == theirs
    assert event.export(tmp_path / "folders").references == 4
    assert event.export(tmp_path / "sure", only="confirmed").exported == 0


def test_picking_another_face_takes_back_the_first(event, album, roster):
    for face, subject in ((1, CY), (2, BO)):
        event.enroll_roster(roster(("Guest", [(CY, 9), (BO, 9)], face)))
        found = {photo.path for photo in event.find("Guest")} & album.truth.keys()
        assert found == {path for path, cast in album.truth.items() if subject in cast}


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (("anna", [(BO, 9)]), "[Aa]nna has two different faces, in {} and in line"),
        (("Bo", [(ANNA, 7)]), "seem to be one face under two names"),
    ],
)
def test_names_that_do_not_fit_their_faces_stop_it(event, roster, tmp_path, second, words):
    first = ("Anna", [(ANNA, 9)])
    with pytest.raises(DecisionError, match=words.format("line 2")):
        event.enroll_roster(roster(first, second))
    assert event.history() == []
    event.enroll_roster(roster(first))
    with pytest.raises(DecisionError, match=words.format("the library")):
        event.enroll_roster(roster(second))
    photo = tmp_path / "{}.{}.jpg".format(*second[1][0])
    with pytest.raises(DecisionError, match="checked=True"):
        event.enroll(second[0], photo)
    assert event.enroll(second[0], photo, checked=True).used == 1


def test_a_doubtful_face_reaches_a_guest_only_once_it_is_confirmed(tmp_path):
    rng = np.random.default_rng(0)
    faces = np.eye(64)[0] + rng.normal(0, 0.04, (21, 64))
    faces[20] = np.eye(64)[0] + 1.5 * np.eye(64)[1]
    paths = [tmp_path / f"{number}.jpg" for number in range(21)]
    for number, path in enumerate(paths):
        path.write_bytes(picture(10 * number))
    with Library(tmp_path / "library") as library:
        ids = library.add_descriptors(faces, match_distance=0.6, photos=paths)
        library.assign("Anna", ids[0])
        library.group(GroupSettings(cutoff=0.6))
        assert library.export(tmp_path / "family", zip=True).exported == 21
        recipients.note_examples(library._db, [library.face(ids[0]).photo], roster=True)
        report = library.export(tmp_path / "out", zip=True)
        assert (report.exported, [each.path for each in report.doubtful]) == (19, [paths[20]])
        library.confirm(ids[20])
        assert library.export(tmp_path / "out", zip=True).exported == 20


def test_the_very_same_face_is_never_two_people(event, roster):
    with pytest.raises(DecisionError, match="very same face"):
        event.enroll_roster(roster(("A", [(ANNA, 9)]), ("B", [(ANNA, 9)])), checked=True)


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([(0, 300, 300, 300), (350, 300, 300, 300)], 1),
        ([(500, 200, 450, 450), (400, 400, 80, 80)], 0),
        ([(150, 300, 300, 300), (550, 300, 300, 300)], None),
        ([(left, 400, 200, 200) for left in (100, 400, 700)], None),
    ],
)
def test_the_dominant_face(boxes, expected):
    assert dominant([Box(*box) for box in boxes], [1] * len(boxes), 1000, 1000) == expected


def test_a_class_of_look_alikes_is_not_one_face():
    faces = 1.6 + np.random.default_rng(0).normal(size=(31, 512))
    faces[30] = faces[0] + np.random.default_rng(1).normal(size=512) * 0.5
    faces = (faces / np.linalg.norm(faces, axis=1, keepdims=True)).astype("f4")
    assert list(look_alikes(faces, 31, 0.6)) == [(0, 30, True)]


@pytest.fixture
def read(tmp_path):
    (tmp_path / "Selfies").mkdir()
    for name in ("anna.jpg", "jose\u0301.JPG"):
        (tmp_path / "Selfies" / name).touch()

    def read(text, encoding="utf-8", **options):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        guests = read_roster(tmp_path / "list.csv", **options)
        return [(guest.name, guest.photos[0].stem[:3]) for guest in guests]

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Anna Meier,Selfies/anna.jpg\nJosé Muñoz,Selfies/josé.JPG", "utf-8"),
        (
            "Name;Foto\r\nAnna Meier;selfies\\ANNA.jpg\r\nJosé Muñoz;selfies\\josé.jpg\r\n;\r\n",
            "cp1252",
        ),
        (
            "Class 3b\n\nFile\tPupil\nSelfies/anna\tAnna  Meier\nSelfies/josé\tJosé Muñoz\n",
            "utf-16",
        ),
        (
            "sep=,\nNo,Surname,First name,E-mail,Note,Upload a selfie\n"
            '1,Meier,Anna,a@x.org,"vegan, late",Selfies/anna.jpg\n'
            "2,Muñoz,José,j@x.org,,Selfies/josé.jpg\nTotal,,,,,\n",
            "utf-8-sig",
        ),
    ],
)
def test_a_roster_as_people_save_it(read, text, encoding):
    assert read(text, encoding) == [("Anna Meier", "ann"), ("José Muñoz", "jos")]


def test_a_workbook_with_a_sheet_for_each_class(read, tmp_path):
    cell = "<table:table-cell office:value-type='string'><text:p>{}</text:p></table:table-cell>"

    def sheet(*rows):
        cells = ("".join(map(cell.format, row)) for row in rows)
        body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
        return f"<table:table table:name='{rows[-1][0]}'>{body}</table:table>"

    classes = (sheet(["Name", "Photo"], [name, f"Selfies/{name}.jpg"]) for name in ("Anna", "José"))
    content = f"<office:spreadsheet>{sheet(['Notes'])}{''.join(classes)}</office:spreadsheet>"
    with zipfile.ZipFile(tmp_path / "list.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", content)
    assert [guest.name for guest in read_roster(tmp_path / "list.ods")] == ["Anna", "José"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A,Selfies/anna.jpg\nB,b.jpg\nC,c.jpg", "line 2: there is no photo b.jpg; line 3"),
        ("Anna,Mrs Meier,Selfies/anna.jpg", "which column has the names"),
        ("name,photo\nAnna,https://example.org/a.jpg", "web address"),
        ("name,photo,face\nAnna,Selfies/anna.jpg,left", "line 2: the face is a number"),
        ("name,photo\n", "no row has a name and a photo"),
    ],
)
def test_a_faulty_roster_gets_its_cause(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_an_unusual_encoding_is_refused_or_named(read, tmp_path):
    text = "Иван Петров;Selfies/anna.jpg\n" * 2
    with pytest.raises(InputError, match="name its encoding"):
        read(text, "cp1251")
    assert read_roster(tmp_path / "list.csv", None, "cp1251")[0].name == "Иван Петров"
