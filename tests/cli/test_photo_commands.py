"""The photo commands, as a user types them."""

import csv
import io
import json
import shutil
import sys

import pytest

from facefold.cli import options
from tests.support import hashes, run


@pytest.fixture
def typed(command, library, monkeypatch):
    """Runs a command on the album's library."""
    monkeypatch.setenv("FACEFOLD_LIBRARY", str(library.folder))
    monkeypatch.setattr(options, "given_first", {})

    def typed(*words, reply=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(reply))
        return command(*words)

    return typed


@pytest.fixture
def listed(typed):
    return lambda *words: json.loads(typed(*words, "--json")[1])


def test_sort_with_no_options_and_no_hub(album, tmp_path):
    photos = shutil.copytree(album.folder, tmp_path / "photos")
    (photos / "broken.jpg").write_text("no")
    (photos / "notes.txt").write_text("no")
    originals = hashes(photos)
    words = ["--library", tmp_path / "library", "sort", photos, photos / "sorted"]
    first = run(*words)
    assert first.returncode == 0
    assert "facefold models use sface" in first.stderr
    assert "broken.jpg" in first.stderr
    for fact in ("22 photos", "1 file that is no photo", "4 people", "facefold review --library"):
        assert fact in first.stdout
    folders = [folder for folder in (photos / "sorted").iterdir() if folder.is_dir()]
    subjects = {subject for cast in album.truth.values() for subject in cast}
    assert {frozenset(file.name for file in folder.iterdir()) for folder in folders} == {
        frozenset(path.name for path, cast in album.truth.items() if subject in cast)
        for subject in subjects
    }
    assert "22 unchanged" in run(*words).stdout
    assert originals.items() <= hashes(photos).items()


def test_sort_exports_only_the_folders_it_was_given(typed, album, tmp_path):
    assert typed("sort", album.folder / "1992", tmp_path / "out")[0] == 0
    exported = {path.name for path in (tmp_path / "out").glob("*/*")}
    assert exported == {path.name for path in (album.folder / "1992").iterdir()}


def test_a_dry_run_writes_nothing(typed, tmp_path):
    code, out, _ = typed("export", tmp_path / "out", "--dry-run")
    assert (code, out.count("would write")) == (0, 26)
    assert not (tmp_path / "out").exists()


def test_every_listing_has_json(typed, listed, album):
    typed("name", 1, "One")
    assert listed("people")[0].keys() >= {"id", "name", "faces", "photos", "rank"}
    face = listed("faces", "ONE")[0]
    assert face.keys() >= {"id", "person", "path", "box"}
    assert (face["name"], len(face["box"])) == ("One", 4)
    assert "One" in [match["name"] for match in listed("who", face["path"])]
    assert face["path"] in [photo["path"] for photo in listed("find", "one")]
    assert listed("status")["photos"] == len(album.truth)
    assert [pack["name"] for pack in listed("models") if pack["in_use"]] == ["dlib"]
    assert listed("history")[0]["what"] == "name person 1 One"
    assert listed("people", "--around", "one")[0]["id"] == 1
    assert isinstance(listed("suggest"), list)


def test_each_decision_and_its_undo(typed, listed, album, tmp_path):
    before = listed("faces")
    a, b, c, d, e = (face["id"] for face in listed("faces", 1)[:5])
    other = listed("faces", 2)[0]["id"]
    steps = [
        ("name", 1, "One"),
        ("merge", 3, 4),
        ("split", a, "--name", "Split"),
        ("assign", "split", b),
        ("reject", c),
        ("ignore", d),
        ("unignore", d),
        ("cover", e),
        ("answer", e, other, "no"),
        ("confirm", "--person", 2),
        ("ignore", "--person", 2),
        ("unignore", "--person", 2),
        ("draw", next(iter(album.truth)), "Drawn", "--box", 1, 1, 9, 9),
        ("unname", "split"),
    ]
    for step in steps:
        assert typed(*step)[0] == 0, step
    assert typed("decisions", "dump", tmp_path / "d.json")[0] == 0
    after = listed("faces")
    assert typed("undo", 99)[1].count("Undid") == len(steps)
    assert listed("faces") == before
    assert typed("decisions", "restore", tmp_path / "d.json")[0] == 0
    assert {(f["id"], f["name"]) for f in listed("faces") if f["name"] == "One"} == {
        (f["id"], f["name"]) for f in after if f["name"] == "One"
    }


def test_forget_asks_first(typed, listed):
    assert typed("forget", 1, reply="n\n")[0] == 1
    assert len(listed("people")) == 4
    assert typed("forget", 1, reply="y\n")[0] == 0
    assert len(listed("people")) == 3


def test_names_stay_text(typed):
    typed("name", 1, "=cmd|[bold]\u202e")
    assert "=cmd|[bold]\\u202e" in typed("people")[1]
    rows = list(csv.DictReader(io.StringIO(typed("people", "--csv")[1])))
    assert "'=cmd|[bold]\u202e" in [row["name"] for row in rows]


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["name", "nobody", "X"], 1, "is called nobody"),
        (["reject", 10**30], 1, "no face"),
        (["assign", 99, 1], 1, "has the id 99"),
        (["undo"], 1, "nothing to undo"),
        (["scan", "no such folder"], 1, "no file or folder"),
        (["models", "use", "typo"], 1, "typo"),
        (["status", "--device", "cuda"], 1, "CUDA"),
        (["status", "--device", "cuda"], 1, "or use --device cpu"),
        (["forget", "", "--yes"], 2, "empty"),
        (["sort", "photos"], 2, "give OUT"),
        (["tags", "write", "typo"], 1, "nothing at"),
        (["group", "--cutoff", "nan"], 2, "cutoff"),
        (["ignore"], 2, "either"),
        (["find", 1, "--since", "1/2/2020"], 2, "year first"),
    ],
)
def test_mistakes_get_their_cause(typed, words, code, cause):
    status, out, errors = typed(*words)
    assert (status, out) == (code, "")
    assert cause in errors


def test_help_imports_nothing_heavy(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {line.split("|")[-1].strip() for line in run("--help").stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "onnxruntime", "sqlite3", "matplotlib", "rich", "PIL"}
