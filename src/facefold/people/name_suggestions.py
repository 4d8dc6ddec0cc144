"""Names for unnamed people, from what other programs say of whole photos."""

from facefold.catalog import decisions, mentions, queries, settings
from facefold.catalog.database import Database
from facefold.decisions import names
from facefold.errors import InputError
from facefold.people.mentions import likely_names
from facefold.records import NameSuggestion


def open_names(db: Database) -> list[NameSuggestion]:
    """The best supported first. They are worked out again after a scan or a grouping."""
    if settings.get(db, "rematch") and db.writable:
        with db.writing():
            mentions.store_suggested(db, _matched(db))
    with db.reading():
        by_person = {row[0]: row[1:] for row in reversed(mentions.suggested(db))}
        persons = queries.persons(db, list(by_person))
    found = [NameSuggestion(person, *by_person[person.id]) for person in persons]
    return sorted(found, key=lambda each: (-each.photos, each.person.id))


def _matched(db: Database) -> list[tuple[int, str, int, int]]:
    stored = mentions.all_mentions(db)
    cleaned = {name: _clean(name) for name in {name for _, name, _ in stored}}
    named = {one.person: one.name for one in decisions.identities(db) if one.name}
    # The library's own spelling wins, and then one with capitals.
    everyone = (*sorted(filter(None, cleaned.values()), reverse=True), *named.values())
    spelling = {names.fold(name): name for name in everyone}
    keys = {name: names.fold(clean) for name, clean in cleaned.items() if clean}
    faces = mentions.faces_with_mentions(db) if keys else []
    fits = likely_names(
        ((photo, keys[name], is_person) for photo, name, is_person in stored if name in keys),
        ((photo, person) for photo, person, _ in faces),
        {person: names.fold(name) for person, name in named.items()},
    )
    central = {person: face for _, person, face in faces}
    return [(central[one.person], spelling[one.name], len(one.photos), one.among) for one in fits]


def _clean(name: str) -> str | None:
    try:
        return names.clean(name)
    except InputError:
        return None
