import json
import os
import shutil

import pytest
from PIL import Image

from facefold.library import evaluating
from facefold.photos import write_regions
from facefold.records import GroupSettings, Region
from tests.support import QuickLibrary, hashes, run


@pytest.fixture
def labelled(album, tmp_path):
    """The album's portraits, in a folder per person."""
    for photo, subjects in album.truth.items():
        if len(subjects) == 1:
            folder = tmp_path / "labelled" / f"subject {subjects[0]}"
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, folder)
    return tmp_path / "labelled"


@pytest.fixture
def evaluate(monkeypatch):
    monkeypatch.setattr(evaluating, "Library", QuickLibrary)
    return lambda *args, **options: evaluating.evaluate(*args, model="dlib", **options)


def test_the_command_reports_and_leaves_the_users_library_alone(labelled, library, tmp_path):
    Image.new("RGB", (90, 90)).save(labelled / "subject 1" / "blank.png")
    library.close()
    before, scratch = hashes(library.folder), tmp_path / "scratch"
    scratch.mkdir()
    environment = os.environ | {"FACEFOLD_LIBRARY": str(library.folder), "TMPDIR": str(scratch)}
    words = "evaluate", labelled, "--model", "dlib", "--workers", 1

    done = run(*words, "--plot", tmp_path / "distances.png", env=environment)

    assert done.returncode == 0, done.stderr
    assert "21 labelled faces of 4 people came out as 4 groups" in done.stdout
    assert "blank.png" in done.stdout
    assert Image.open(tmp_path / "distances.png").width > 500
    assert hashes(library.folder) == before
    assert not list(scratch.rglob("*.sqlite3"))


def test_json_from_a_table_with_points_and_a_kept_library(library, album, tmp_path):
    rows = ["path,person,x,y"]
    for photo, subjects in album.truth.items():
        left, top, width, height = min(face.box for face in library.faces(photo=photo))
        rows.append(f"{photo},{subjects[0]},{left + width // 2},{top + height // 2}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))

    done = run("evaluate", tmp_path / "labels.csv", "--json", "--keep", library.folder)

    result = json.loads(done.stdout)
    assert result["bcubed"] == result["pairwise"] == {"precision": 1, "recall": 1, "f": 1}
    assert result["labelled"] == len(album.truth)
    assert result["unlabelled"] == sum(len(subjects) - 1 for subjects in album.truth.values())
    assert result["recognition"]["nearest"] == 1
    apart = result["separation"]
    assert apart["same"]["median"] < apart["best_cutoff"] < apart["different"]["median"]


def test_face_tags_do_not_give_the_answer_away(labelled, evaluate, tmp_path):
    with QuickLibrary(tmp_path / "first", model="dlib") as first:
        first.scan(labelled)
        for face in first.faces():
            write_regions(face.path, [Region(face.box, face.path.parent.name)])
    assert evaluate(labelled, GroupSettings(cutoff=1e-4)).scores.groups == 20


def test_photos_without_any_face_score_zero(evaluate, tmp_path):
    (tmp_path / "Ann").mkdir()
    Image.new("RGB", (90, 90)).save(tmp_path / "Ann" / "blank.png")
    (tmp_path / "Ann" / "broken.jpg").write_text("no photo")
    notes = []
    result = evaluate(tmp_path, notify=notes.append)
    assert (result.scores.bcubed.f, len(result.missed), result.separation) == (0, 2, None)
    assert result.recognition.unknown == 1
    assert any("broken.jpg" in line for line in notes)
