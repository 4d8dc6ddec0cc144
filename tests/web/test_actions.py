import json
import threading
import time

from hypothesis import given
from hypothesis import strategies as st

from facefold import Library
from facefold.web import actions
from tests.support import QuickLibrary


def faces_of(library, person):
    return [face.id for face in library.faces(person)]


def settled(visitor, address):
    """The page once its job has ended."""
    while "data-poll" in (text := visitor.read(address)):
        time.sleep(0.05)
    return text


def test_each_action_changes_the_library_and_its_undo_restores_it(owner, library):
    one, two, three, _ = (person.id for person in library.people())
    library.name(three, "Subject 3")
    some = faces_of(library, one)[-2:]
    pair = {"face": some[0], "other_face": faces_of(library, two)[0]}

    def state():
        return library.faces(), library.people(limit=9), library.history()

    before = state()
    for action, values in [
        ("name", {"person": one, "to": "Subject 1"}),
        ("name", {"person": one, "to": two}),
        ("unname", {"person": three}),
        ("merge", {"people": [one, two, three]}),
        ("hide", {"people": [one, two], "hidden": True}),
        ("confirm-all", {"person": one}),
        ("confirm", {"faces": some, "person": one}),
        ("reject", {"faces": some, "person": one}),
        ("move", {"faces": some, "to": two}),
        ("split", {"faces": some}),
        ("cover", {"faces": some[:1]}),
        ("ignore", {"faces": some, "ignored": True}),
        ("draw", {"photo": 1, "box": [0, 0, 30, 30], "to": "Subject 9"}),
        ("answer", {**pair, "same": True}),
        ("answer", {**pair, "same": False}),
    ]:
        outcome = owner.done(action, **values)
        assert state()[:2] != before[:2], action
        assert "Undone" in owner.done("undo", **outcome["undo"])["message"]
        assert state() == before, action


def test_undo_leaves_alone_what_was_decided_elsewhere_since(owner, library):
    outcome = owner.done("name", person=1, to="Subject 1")
    library.name(2, "Subject 2")
    assert "nothing was undone" in owner.do("undo", **outcome["undo"]).json()["error"]
    assert len(library.history()) == 2


def test_a_name_in_another_letter_case_is_the_same_person(owner, library):
    together = library.person(1).faces + library.person(2).faces
    owner.done("name", person=1, to="subject one")
    owner.done("name", person=1, to="Subject One")
    merged = library.person(owner.done("name", person=2, to=" SUBJECT  one ")["person"])
    assert (merged.name, merged.faces) == ("Subject One", together)


def test_a_typed_number_is_a_name_and_not_an_id(owner, library):
    face = faces_of(library, 1)[0]
    owner.done("move", faces=[face], to="2")
    assert library.face(face).name == "2" and library.face(face).person != 2


def test_a_refusal_names_its_cause(owner, library, tmp_path):
    library.name(1, "Subject 1")
    library.name(2, "Subject 2")
    for action, values, words in [
        ("merge", {"people": [1, 2]}, "different names"),
        ("name", {"person": 1, "to": " "}, "cannot be empty"),
        ("reject", {"faces": [], "person": 1}, "faces is not valid"),
        ("hide", {"people": [3, 999], "hidden": True}, "999"),
        ("cover", {"faces": [1, 2]}, "one face"),
        ("draw", {"photo": 1, "box": [0, 0, 9999, 9], "to": 1}, "not inside the photo"),
        ("export", {"folder": "nearby"}, "whole path"),
        ("export", {"folder": str(tmp_path), "mode": "move"}, "mode is not valid"),
    ]:
        reply = owner.do(action, **values)
        assert reply.is_client_error and words in reply.json()["error"], action
    assert len(library.history()) == 2


def test_no_request_is_a_server_error(owner):
    number = st.integers(-1, 30) | st.integers()
    text = st.text(st.characters(exclude_categories=()), max_size=4)
    junk = st.none() | st.booleans() | st.floats() | text | number
    ids = st.lists(st.integers(1, 30), max_size=3) | st.lists(junk, max_size=2)
    fields = {
        **dict.fromkeys(("person", "photo", "face", "other_face", "decision", "steps"), number),
        **dict.fromkeys(("faces", "people"), ids),
        **dict.fromkeys(("hidden", "ignored", "same"), st.booleans()),
        "to": junk,
        "box": st.lists(number, min_size=4, max_size=4),
    }
    decisions = [r.path for r in actions.router.routes if r.path not in ("/do/export", "/do/group")]
    headers = {"Origin": owner.origin, "Content-Type": "application/json"}

    @given((st.fixed_dictionaries(fields) | junk).map(json.dumps).map(str.encode) | st.binary())
    def check(body):
        for address in decisions:
            reply = owner.post(address, content=body, headers=headers)
            assert reply.is_success or (reply.is_client_error and reply.json()["error"])

    check()


def test_export_takes_a_pasted_path_and_reports_a_failure(owner, library, tmp_path):
    library.name(1, "Subject 1")
    owner.done("export", folder=f' "{tmp_path / "by person"}" ')
    assert "22 photos in 4 folders" in settled(owner, "/export")
    assert len(list((tmp_path / "by person" / "Subject 1").iterdir())) == library.person(1).photos
    (tmp_path / "file").touch()
    owner.done("export", folder=str(tmp_path / "file"))
    assert "is a file" in settled(owner, "/export")


def test_an_export_shows_progress_runs_alone_and_can_be_stopped(owner, tmp_path, monkeypatch):
    paused, resume = threading.Event(), threading.Event()
    real = Library.export

    def slow_to_start(library, *arguments, **options):
        library.progress("Copying", 1_200, 5_000)
        paused.set()
        resume.wait()
        return real(library, *arguments, **options)

    monkeypatch.setattr(Library, "export", slow_to_start)
    owner.done("export", folder=str(tmp_path / "out"))
    paused.wait()
    assert "1,200 of 5,000" in owner.read("/export")
    assert owner.do("export", folder=str(tmp_path / "other")).status_code == 409
    owner.done("stop-export")
    resume.set()
    assert "Stopped" in settled(owner, "/export")
    owner.done("export", folder=str(tmp_path / "out"))
    assert "22 photos in 4 folders" in settled(owner, "/export")


def test_the_page_works_in_the_middle_of_a_scan(owner, library, album, tmp_path):
    original = next(iter(album.folder.rglob("*.jpg")))
    new = tmp_path / "new.jpg"
    new.write_bytes(original.read_bytes() + b"\0")
    stages = []

    def review(stage, done, total):
        stages.append(stage)
        owner.done("name", person=1, to=f"Subject {len(stages)}")
        assert f"Subject {len(stages)}" in owner.read("/")
        owner.done("group")  # It must wait for the scan, and keep nothing else waiting.
        assert "data-poll" in owner.read("/suggestions")

    with QuickLibrary(library.folder, progress=review) as scanning:
        assert scanning.scan(new).analysed == 1
    assert "Look again" in settled(owner, "/suggestions")
    assert library.person(1).name == f"Subject {len(stages)}"
    assert len(library.faces(photo=new)) == len(library.faces(photo=original))
