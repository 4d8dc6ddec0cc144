"""What a name may be, and which person a user means."""

import re
import unicodedata

from facefold.catalog import decisions
from facefold.catalog.database import Database
from facefold.errors import InputError, NotFoundError
from facefold.wording import name_or_number

MAX_NAME = 1000

PersonKey = int | str
"""An id or a name. Text may also say which it is: `id:7`, `name:7`."""

_ID = re.compile(r"[1-9][0-9]{0,17}")
# Control characters, and what UTF-8 or XML cannot hold.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def clean(typed: str) -> str:
    """One spelling for names that look the same."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if all(unicodedata.category(letter) in ("Cf", "Zs") for letter in name):
        raise InputError("a name cannot be empty")
    if len(name) > MAX_NAME:
        raise InputError(f"a name has at most {MAX_NAME:,} characters; this has {len(name):,}")
    if odd := _NOT_TEXT.search(name):
        raise InputError(f"a name cannot hold the character {odd[0]!a}")
    return name


def fold(name: str) -> str:
    """For searching: without case or accents."""
    return "".join(letter for letter in _caseless(name) if not unicodedata.combining(letter))


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFD", name.casefold())


def called_exactly(db: Database, name: str) -> int | None:
    return next(
        (one.person for one in decisions.namesakes(db, fold(name)) if one.name == name), None
    )


def in_any_case(db: Database, name: str) -> list[decisions.Identity]:
    alike = decisions.namesakes(db, fold(name))
    return [one for one in alike if _caseless(one.name or "") == _caseless(name)]


def called(db: Database, name: str) -> int | None:
    """The person with this name, in any letter case.

    Libraries and dumps of format 1 may hold both Sam and sam. Each then needs its exact spelling.
    """
    if exact := called_exactly(db, name):
        return exact
    namesakes = in_any_case(db, name)
    if len(namesakes) > 1:
        choices = " or ".join(f"{one.name} (id {one.person})" for one in namesakes)
        raise InputError(f"{name} could be {choices}")
    return namesakes[0].person if namesakes else None


def look_up(db: Database, key: PersonKey) -> int | None:
    number, name = _readings(key)
    named = called(db, name) if name else None
    numbered = number if number is not None and decisions.exists(db, number) else None
    if named and numbered and named != numbered:
        raise InputError(f"{name} is an id and a name: write id:{number} or name:{name}")
    return named or numbered


def resolve(db: Database, key: PersonKey) -> int:
    person = look_up(db, key)
    if person is None:
        number, name = _readings(key)
        what = f"is called {name}" if number is None else f"has the id {number}"
        raise NotFoundError(f"nobody in this library {what}; `facefold people` lists everyone")
    return person


def resolve_or_name(db: Database, key: PersonKey) -> int | str:
    """The person, or the name for a new one. A mistyped id makes nobody."""
    number, name = _readings(key)
    return (look_up(db, key) or name) if name and number is None else resolve(db, key)


def _readings(key: PersonKey) -> tuple[int | None, str | None]:
    """The id and the name that a key could be."""
    if not isinstance(key, str):
        return int(key), None
    if key.startswith("name:"):
        return None, clean(key.removeprefix("name:"))
    if key.startswith("id:") and _ID.fullmatch(key[3:]):
        return int(key[3:]), None
    name = clean(key)
    return number_in(name), name


def number_in(text: str) -> int | None:
    """The id in "7", or in "Person 7", as folders and listings call the unnamed."""
    number = text.strip().lower().removeprefix("person ")
    return int(number) if _ID.fullmatch(number) else None


def label(db: Database, person: int) -> str:
    return name_or_number(decisions.identity(db, person).name, person)
