import unicodedata

import pytest

from facefold.datafiles.hints import Hints
from facefold.errors import InputError
from facefold.people.evaluation.labels import read_labels

CLEAN = [("Ann/1.jpg", "Ann", (12.5, 30)), ("Zoë/2.jpg", "007", (1400, 7))]


@pytest.fixture
def folder(tmp_path):
    for name in (
        "Ann/1.jpg",
        "Ann/10.jpg",
        "Ann/2.jpg",
        "Ann/2019/3.jpg",
        "Zoë/2.jpg",
        "stray.jpg",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"\xff\xd8\xff")
    return tmp_path


def read(folder, text, encoding="utf-8", **hints):
    (folder / "labels.csv").write_bytes(text.encode(encoding))
    labels = read_labels(folder, Hints(encoding=encoding, **hints))
    return [(path.relative_to(folder).as_posix(), *rest) for path, *rest in labels]


def test_a_folder_per_person_is_read_in_counting_order(folder):
    notes = []
    labels = read_labels(folder, notify=notes.append)
    assert [label.path.stem for label in labels] == ["1", "2", "10", "3", "2"]
    assert [label.person for label in labels] == ["Ann"] * 4 + ["Zoë"]
    assert notes == ["Photos in no person's folder are left out: 1."]


@pytest.mark.parametrize(
    "text",
    [
        "path,person,x,y\nAnn/1.jpg,Ann,12.5,30\nZoë/2.jpg,007,1400,7\n",
        "\ufeffPath;Person;X;Y\r\nAnn\\1.jpg;Ann;12,5;30\r\n;;;\r\nZoë\\2.jpg;007;1400;7",
        'My labels\n\ny,x,note,name,file\n30,12.5,,Ann,Ann/1.jpg\n7,"1,400",ok, 007 ,Zoë/2.jpg\n',
        "path\tperson\tx\ty\nAnn/1.jpg\tAnn\t12.5\t30\nAnn/2.jpg\t\t1\t1\nZoë/2.jpg\t007\t1400\t7\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(folder, text):
    assert read(folder, text) == CLEAN


def test_points_are_optional_for_the_table_and_for_a_row(folder):
    assert read(folder, "path,person\nZoë/2.jpg,Bo\n", "cp1252") == [("Zoë/2.jpg", "Bo", None)]
    mixed = read(folder, "path,person,x,y\nAnn/1.jpg,Ann,5,6\nAnn/2.jpg,Ann,,\n")
    assert [point for *_, point in mixed] == [(5, 6), None]


def test_slips_in_a_name_do_not_make_another_person(folder):
    labels = read(folder, "path,person\nAnn/1.jpg,Ann B\nAnn/2.jpg,ann  b.\nAnn/10.jpg,Ann C\n")
    assert [person for _, person, _ in labels] == ["Ann B", "Ann B", "Ann C"]


def test_file_names_from_macos_are_found(folder):
    (folder / unicodedata.normalize("NFD", "é.jpg")).touch()
    [(path, _, _)] = read(folder, "path,person\né.jpg,Ann\n")
    assert (folder / path).is_file()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,person\nAnn/1.jpg,Ann\nAnn/9.jpg,Ann\n", "line 3: there is no photo 'Ann/9.jpg'"),
        ("Ann/1.jpg,Ann\nAnn/2.jpg,Ann\n", "must name the columns path and person"),
        ("path,person,x\nAnn/1.jpg,Ann,4\n", "x and y or neither"),
        ("path,person,person\nAnn/1.jpg,Ann,Bo\n", "two columns are called person"),
        (
            "path,person,x,y\nAnn/1.jpg,Ann,4,5\nAnn/2.jpg,Ann,,5\n",
            r"line 3: column 3 \(x\) is empty",
        ),
        ("path,person\n# 1/a.jpg,Bo\nAnn/1.jpg,Ann\n", "line 2 .* may be a comment or a row"),
        ("path;person;x;y\nAnn/1.jpg;Ann;1.200;950\n", "line 2: the point in 1.200 may be"),
        ("path,person,x,y\nAnn/1.jpg,Ann,0.4,0.5\n", "give them in pixels"),
        ("path,person,x,y\nAnn/1.jpg,Ann,-4,5\n", "line 2: x and y cannot be negative"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(folder, text, message):
    with pytest.raises(InputError, match=message):
        read(folder, text)


def test_a_source_without_labels_is_refused(folder):
    with pytest.raises(InputError, match="neither a folder of photos per person"):
        read_labels(folder / "Zoë")
    with pytest.raises(InputError, match="saved as CSV"):
        read_labels(folder / "stray.jpg")
    with pytest.raises(InputError, match="no file or folder"):
        read_labels(folder / "absent")
