"""Long lists, a page at a time."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Generic, TypeVar

from fastapi import Depends

from facefold.library import Library
from facefold.records import Face, FaceFilter, PeopleFilter, Person
from facefold.web.inputs import Id

PEOPLE_A_PAGE = 60
FACES_A_PAGE = 120

Item = TypeVar("Item")


@dataclass(frozen=True)
class _Place:
    page: int
    after: int | None
    before: int | None


async def _place(page: Id = 1, after: Id | None = None, before: Id | None = None) -> _Place:
    return _Place(page, after, before)


Place = Annotated[_Place, Depends(_place)]


@dataclass(frozen=True)
class Paged(Generic[Item]):
    items: list[Item]
    number: int
    previous: dict[str, int] | None
    """The query that leads there, like `next`."""
    next: dict[str, int] | None
    last: int | None = None
    """Known only where counting is free."""


def page_of_people(
    library: Library, place: Place, which: PeopleFilter, search: str
) -> Paged[Person]:
    number, size = place.page, PEOPLE_A_PAGE
    found = library.people(which, search=search, limit=size + 1, offset=(number - 1) * size)
    previous = {"page": number - 1} if number > 1 else None
    return Paged(found[:size], number, previous, {"page": number + 1} if found[size:] else None)


def page_of_faces(
    library: Library,
    place: Place,
    person: int | None = None,
    *,
    which: FaceFilter,
    doubtful_first: bool = False,
    total: int | None = None,
) -> Paged[Face]:
    """Links name the face beside their page, so the last of 20,000 faces cost what the first do.

    The page's number alone serves when too little is left beside that face.
    """
    size = FACES_A_PAGE
    last = None if total is None else max(1, -(-total // size))
    number = min(place.page, last or place.page)
    listing = partial(library.faces, person, which=which)
    onward = partial(listing, doubtful_first=doubtful_first, limit=size + 1)
    found: list[Face] = []
    if number > 1 and place.before:
        found = listing(doubtful_first=not doubtful_first, after=place.before, limit=size)[::-1]
        found = [*found, *onward(after=found[-1].id, limit=1)] if len(found) == size else []
    elif number > 1 and place.after:
        found = onward(after=place.after)
    found = found or onward(offset=(number - 1) * size)
    faces = found[:size]
    previous = {"page": number - 1, "before": faces[0].id} if faces and number > 1 else None
    following = {"page": number + 1, "after": faces[-1].id} if found[size:] else None
    return Paged(faces, number, previous, following, last)
