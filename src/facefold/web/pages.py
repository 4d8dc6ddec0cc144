"""The pages. They only read, and each costs what it shows, whatever the library's size."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from fastapi import APIRouter, Response

from facefold.decisions.names import number_in
from facefold.errors import NotFoundError, PhotoError
from facefold.library import Library
from facefold.records import Face, NameSuggestion, PeopleFilter, Person
from facefold.web.inputs import Count, Id, OpenLibrary, RunningJobs
from facefold.web.paging import Place, page_of_faces, page_of_people
from facefold.web.render import html

QUESTIONS_A_ROUND = 20
_FACES_A_SIDE = 5
_CHOICES = 8

router = APIRouter()


def _page(library: Library, template: str, **values: object) -> Response:
    return html(template, latest=next(iter(library.history(1)), None), **values)


def _offered(library: Library) -> dict[int, NameSuggestion]:
    return {one.person.id: one for one in library.suggested_names()}


@router.get("/")
def people(
    library: OpenLibrary,
    jobs: RunningJobs,
    place: Place,
    show: PeopleFilter = "all",
    search: str = "",
) -> Response:
    search = search.strip()
    found = page_of_people(library, place, show, search)
    return _page(
        library,
        "people.html",
        people=found,
        offered=_offered(library),
        show=show,
        search=search,
        question=next(iter(library.suggestions(1)), None),
        ungrouped=not found.items and bool(library.faces(which="ungrouped", limit=1)),
        grouping=jobs.grouping,
    )


@router.get("/people/{person}")
def one_person(
    library: OpenLibrary,
    person: Id,
    place: Place,
    show: Literal["best", "doubtful", "suggested"] = "best",
) -> Response:
    found = library.person(person)
    faces = page_of_faces(
        library,
        place,
        person,
        which="suggested" if show == "suggested" else "all",
        doubtful_first=show == "doubtful",
        total=found.suggested if show == "suggested" else found.faces,
    )
    return _page(
        library,
        "person.html",
        person=found,
        offer=None if found.name else _offered(library).get(person),
        faces=faces,
        show=show,
        companions=library.companions(person, _CHOICES),
    )


@router.get("/faces")
def other_faces(
    library: OpenLibrary, place: Place, show: Literal["ungrouped", "ignored"] = "ungrouped"
) -> Response:
    faces = page_of_faces(library, place, which=show)
    return _page(library, "faces.html", faces=faces, show=show)


@router.get("/photos/{photo}")
def one_photo(library: OpenLibrary, photo: Id, face: Id | None = None) -> Response:
    """Of a video, the frame with that face, or else with the first."""
    faces = sorted(library.faces(photo=photo), key=lambda one: (one.frame, one.box.left))
    frame = next((one.frame for one in (*(f for f in faces if f.id == face), *faces)), 0)
    found = library.photo(photo)
    if frame and found.duration is None:  # Each page of a TIFF has a size of its own.
        with suppress(PhotoError):
            page = library.picture(photo, frame)
            found = replace(found, width=page.width, height=page.height)
    return _page(library, "photo.html", photo=found, faces=faces, chosen=face, frame=frame)


@router.get("/suggestions")
def suggestions(
    library: OpenLibrary, jobs: RunningJobs, answered: Count = 0, skipped: Count = 0
) -> Response:
    """A skipped question stays open, so it is stepped over. Both counts live in the address."""
    rounds, done = divmod(answered + skipped, QUESTIONS_A_ROUND)
    ahead = library.suggestions(QUESTIONS_A_ROUND - done, offset=skipped)
    sides = [
        (person, *_portraits(library, person, face))
        for question in ahead[:1]
        for person, face in (
            (question.person, question.face),
            (question.other, question.other_face),
        )
    ]
    return _page(
        library,
        "suggestions.html",
        sides=sides,
        answered=answered,
        skipped=skipped,
        round=rounds + 1,
        done=done,
        total=done + len(ahead),
        grouping=jobs.grouping,
    )


def _portraits(library: Library, person: Person | None, face: int) -> tuple[Face, list[Face]]:
    """The face that the question is about, and the person's best others."""
    best = library.faces(person.id, limit=_FACES_A_SIDE) if person else []
    return library.face(face), [other for other in best if other.id != face][: _FACES_A_SIDE - 1]


@router.get("/export")
def export(library: OpenLibrary, jobs: RunningJobs) -> Response:
    asked = jobs.asked
    known = library.proposed_export(asked.out if asked else None)
    return _page(
        library,
        "export.html",
        job=jobs.export,
        out=asked.out if asked else known.path,
        mode=asked.mode if asked else known.mode,
        question=asked and asked.question,
        known=known,
    )


@router.get("/choices")
def choices(library: OpenLibrary, search: str = "", but: Id | None = None) -> Response:
    """The options under a field for a name. With nothing typed, named people come first."""
    found = library.people("named", search=search, limit=_CHOICES + 1)
    if not search.strip():
        found += library.people("unnamed", limit=3 * _CHOICES)
    elif number := number_in(search):
        with suppress(NotFoundError):
            person = library.person(number)
            found += [] if person.name else [person]
    return html("choices.html", people=[person for person in found if person.id != but])
