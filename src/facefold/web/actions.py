"""Everything that changes anything. Each reply says what happened, and how to undo it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import StrictInt, StrictStr

from facefold.errors import DecisionError, FacefoldError, InputError, UnpluggedError
from facefold.library import Library
from facefold.records import LinkMode, Person
from facefold.web.inputs import Id, OpenLibrary, RunningJobs
from facefold.web.jobs import ExportRequest
from facefold.web.render import called, sentence
from facefold.wording import count

OneId = Annotated[Id, Body(embed=True)]
Ids = Annotated[list[Id], Body(embed=True, min_length=1)]
Text = Annotated[str, Body(embed=True)]
Whom = Annotated[StrictInt | StrictStr, Body(embed=True)]
"""A person who was picked, by id, or a name that was typed, even if it is a number."""

router = APIRouter(prefix="/do")
# The latest decision must still be this request's when its id is read.
_IN_TURN = threading.Lock()


@dataclass
class Outcome:
    message: str = ""
    person: int | None = None
    """Who a merge left, since the other's page is gone."""
    undo: dict[str, int] | None = None
    """The arguments of `undo`."""


@contextmanager
def _deciding(library: Library, steps: int = 1) -> Iterator[Outcome]:
    with _IN_TURN:
        outcome = Outcome()
        yield outcome
        outcome.undo = {"decision": library.history(1)[0].id, "steps": steps}


def _key(whom: int | str) -> int | str:
    return whom if isinstance(whom, int) else f"name:{whom}"


def _merged(person: Person) -> str:
    return f"Merged: {called(person)} has {count(person.photos, 'photo')}"


def _faces(faces: list[int]) -> str:
    return count(len(set(faces)), "face")


@router.post("/name")
def name(library: OpenLibrary, person: OneId, to: Whom) -> Outcome:
    """Say who a person is, by typing a name or by picking someone."""
    with _deciding(library) as outcome:
        was = library.person(person)
        new = to if isinstance(to, str) else library.person(to).name
        now = library.name(person, new) if new and to != person else library.merge(person, to)
        alone = (now.id, now.faces) == (was.id, was.faces)
        outcome.message = f"Named {now.name}" if alone and isinstance(to, str) else _merged(now)
        outcome.person = now.id
    return outcome


@router.post("/decline-name")
def decline_name(library: OpenLibrary, person: OneId, name: Text) -> Outcome:
    library.decline_name(person, name)
    return Outcome(f"{name} will not be suggested for them again")


@router.post("/unname")
def unname(library: OpenLibrary, person: OneId) -> Outcome:
    with _deciding(library) as outcome:
        outcome.message = f"Removed the name {library.person(person).name}"
        library.unname(person)
    return outcome


@router.post("/merge")
def merge(library: OpenLibrary, people: Ids) -> Outcome:
    with _deciding(library) as outcome:
        outcome.message = _merged(library.merge(*people))
    return outcome


@router.post("/hide")
def hide(library: OpenLibrary, people: Ids, hidden: Annotated[bool, Body()]) -> Outcome:
    found = [library.person(person) for person in dict.fromkeys(people)]
    whom = called(found[0]) if len(found) == 1 else count(len(found), "person", "people")
    with _deciding(library, steps=len(found)) as outcome:
        for person in found:
            (library.ignore_person if hidden else library.unignore_person)(person.id)
        outcome.message = f"Hid {whom}" if hidden else f"Showing {whom} again"
    return outcome


@router.post("/confirm-all")
def confirm_all(library: OpenLibrary, person: OneId) -> Outcome:
    with _deciding(library) as outcome:
        library.confirm_person(person)
        outcome.message = f"Confirmed every face of {called(library.person(person))}"
    return outcome


@router.post("/confirm")
def confirm(library: OpenLibrary, faces: Ids, person: OneId) -> Outcome:
    """As the person on the page, wherever a grouping has moved the faces since it was drawn."""
    with _deciding(library) as outcome:
        outcome.message = f"Confirmed {_faces(faces)} as {called(library.assign(person, faces))}"
    return outcome


@router.post("/reject")
def reject(library: OpenLibrary, faces: Ids, person: OneId) -> Outcome:
    with _deciding(library) as outcome:
        outcome.message = f"Took {_faces(faces)} out of {called(library.person(person))}"
        library.reject(faces, person)
    return outcome


@router.post("/move")
def move(library: OpenLibrary, faces: Ids, to: Whom) -> Outcome:
    with _deciding(library) as outcome:
        outcome.message = f"Moved {_faces(faces)} to {called(library.assign(_key(to), faces))}"
    return outcome


@router.post("/split")
def split(library: OpenLibrary, faces: Ids) -> Outcome:
    with _deciding(library) as outcome:
        outcome.message = f"Made {called(library.split(faces))} from {_faces(faces)}"
    return outcome


@router.post("/cover")
def cover(library: OpenLibrary, faces: Ids) -> Outcome:
    if len(faces) > 1:
        raise InputError("select one face to be the cover")
    with _deciding(library) as outcome:
        outcome.message = f"Changed the cover of {called(library.set_cover(faces[0]))}"
    return outcome


@router.post("/ignore")
def ignore(library: OpenLibrary, faces: Ids, ignored: Annotated[bool, Body()]) -> Outcome:
    with _deciding(library) as outcome:
        (library.ignore if ignored else library.unignore)(faces)
        outcome.message = f"{'Ignored' if ignored else 'Brought back'} {_faces(faces)}"
    return outcome


@router.post("/draw")
def draw(
    library: OpenLibrary,
    photo: OneId,
    box: Annotated[tuple[int, int, int, int], Body()],
    to: Whom,
    frame: Annotated[float, Body()] = 0,
) -> Outcome:
    with _deciding(library) as outcome:
        face = library.draw(photo, box, _key(to), frame)
        outcome.message = f"Added {face.name or 'the face'} to this photo"
    return outcome


@router.post("/answer")
def answer(
    library: OpenLibrary, face: OneId, other_face: OneId, same: Annotated[bool, Body()]
) -> Outcome:
    with _deciding(library) as outcome:
        library.answer(face, other_face, same)
        outcome.message = "Joined as one person" if same else "Kept apart"
    return outcome


@router.post("/undo")
def undo(library: OpenLibrary, decision: OneId, steps: OneId = 1) -> Outcome:
    """Only what the page offered to undo, not what another tab or a command has done since."""
    with _IN_TURN:
        if [latest.id for latest in library.history(1)] != [decision]:
            raise DecisionError("the library has changed since then, so nothing was undone")
        undone = library.undo(steps, regroup=False)
    return Outcome(f"Undone: {undone[0].what if steps == 1 else count(len(undone), 'change')}")


@router.post("/group")
def group(jobs: RunningJobs) -> Outcome:
    jobs.start_grouping()
    return Outcome()


@router.post("/export")
def export(
    library: OpenLibrary,
    jobs: RunningJobs,
    folder: Text,
    mode: Annotated[LinkMode, Body()] = "copy",
    sure: Annotated[bool, Body()] = False,
) -> Outcome:
    """`sure` answers the question that the last request for this folder raised."""
    # File managers put quotes round a path that is copied.
    out = Path(os.path.expanduser(folder.strip().strip('"')))  # noqa: PTH111
    if not out.is_absolute() or "\0" in folder:
        raise InputError(f"give the folder's whole path, such as {Path.home() / 'By person'}")
    question = None if sure else _question_about(library, out)
    jobs.start_export(ExportRequest(out, mode, question, anew=sure))
    return Outcome()


def _question_about(library: Library, out: Path) -> str | None:
    try:
        library.check_export(out, ())
    except UnpluggedError as error:
        return (
            f"{sentence(error.cause)} Plug it in and export again, or start afresh in this place."
        )
    except FacefoldError:
        return None  # The export meets it too, and shows it.
    if others := library.would_mix_with(out):
        return f"This folder holds {others}. The people's folders would be mixed in with that."
    return None


@router.post("/stop-export")
def stop_export(jobs: RunningJobs) -> Outcome:
    if jobs.export:
        jobs.export.stop()
    return Outcome()
