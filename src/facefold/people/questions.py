"""The stored suggestions as questions for the user."""

from contextlib import closing

from facefold.catalog import queries
from facefold.catalog.database import Database
from facefold.records import Person, Suggestion


def open_suggestions(db: Database, limit: int | None, offset: int) -> list[Suggestion]:
    asked: dict[frozenset[int], queries.OpenQuestion] = {}
    with closing(queries.open_questions(db)) as questions:
        for question in questions:
            if limit is not None and len(asked) >= offset + limit:
                break
            # After merges, several stored pairs may be the same question.
            pair = (question.person or -question.face, question.other or -question.other_face)
            asked.setdefault(frozenset(pair), question)
    page = list(asked.values())[offset:]
    ids = {person for question in page for person in (question.person, question.other) if person}
    persons = {person.id: person for person in queries.persons(db, list(ids))}
    return [_suggestion(question, persons) for question in page]


def _suggestion(question: queries.OpenQuestion, persons: dict[int, Person]) -> Suggestion:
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
