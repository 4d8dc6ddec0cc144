"""The stored suggestions as questions for the user, and their answers as decisions."""

from contextlib import closing

from facefold.catalog import listings, social
from facefold.catalog.database import Database
from facefold.errors import DecisionError
from facefold.people import decisions
from facefold.people.changes import states_of
from facefold.records import Person, Suggestion


def open_suggestions(db: Database, limit: int | None, offset: int) -> list[Suggestion]:
    asked: dict[frozenset[int], social.OpenQuestion] = {}
    with closing(social.open_questions(db)) as questions:
        for question in questions:
            if limit is not None and len(asked) >= offset + limit:
                break
            # After merges, several stored pairs may be the same question.
            pair = (question.person or -question.face, question.other or -question.other_face)
            asked.setdefault(frozenset(pair), question)
    page = list(asked.values())[offset:]
    ids = {person for question in page for person in (question.person, question.other) if person}
    persons = {person.id: person for person in listings.persons(db, list(ids))}
    return [_suggestion(question, persons) for question in page]


def _suggestion(question: social.OpenQuestion, persons: dict[int, Person]) -> Suggestion:
    """The named side comes first, or else the larger."""
    sides = [
        (persons[person] if person else None, face)
        for person, face in (
            (question.person, question.face),
            (question.other, question.other_face),
        )
    ]
    sides.sort(key=lambda side: (side[0].name is None, -side[0].faces) if side[0] else (True, 1))
    (person, face), (other, other_face) = sides
    assert person is not None
    return Suggestion(person, face, other, other_face, question.distance)


def answer(db: Database, face: int, other_face: int, same: bool) -> None:
    """Whether the people whom two faces stand for are one."""
    [one], [other] = states_of(db, [face]), states_of(db, [other_face])
    if one.person is None:
        one, other = other, one
    if one.person is None or one.person == other.person:
        raise DecisionError("that question has been settled since it was asked")
    if other.person is None and same:
        decisions.assign(db, [other.id], one.person)
    elif other.person is None:
        decisions.reject(db, [other.id], one.person)
    elif same:
        decisions.merge(db, [one.person, other.person])
    else:
        decisions.keep_apart(db, one.person, other.person)
