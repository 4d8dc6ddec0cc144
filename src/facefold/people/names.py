"""What a name may be, and which person a user means."""

import re
import unicodedata

from facefold.catalog import decided
from facefold.catalog.database import Database
from facefold.errors import InputError, NotFoundError

MAX_NAME = 1000

PersonKey = int | str
"""An id or a name. Text may also say which it is: `id:7`, `name:7`."""

_ID = re.compile(r"[1-9][0-9]{0,17}")
# Control characters, and what UTF-8 or XML cannot hold.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def clean(typed: str) -> str:
    """One spelling for names that look the same."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not name:
        raise InputError("a name cannot be empty")
    if len(name) > MAX_NAME:
        raise InputError(f"a name has at most {MAX_NAME:,} characters; this has {len(name):,}")
    if odd := _NOT_TEXT.search(name):
        raise InputError(f"a name cannot hold the character {odd[0]!a}")
    return name


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def called_exactly(db: Database, name: str) -> int | None:
    return next((one.person for one in decided.namesakes(db, fold(name)) if one.name == name), None)


def called(db: Database, name: str) -> int | None:
    """The person with this name, in any letter case as long as that is unambiguous."""
    if exact := called_exactly(db, name):
        return exact
    namesakes = decided.namesakes(db, fold(name))
    if len(namesakes) > 1:
        choices = " or ".join(f"{one.name} (id {one.person})" for one in namesakes)
        raise InputError(f"{name} could be {choices}")
    return namesakes[0].person if namesakes else None


def look_up(db: Database, key: PersonKey) -> int | None:
    if not isinstance(key, str):
        return int(key) if decided.exists(db, int(key)) else None
    text = clean(key)
    named = called(db, text)
    if _ID.fullmatch(text):
        numbered = look_up(db, int(text))
        if named and numbered and named != numbered:
            raise InputError(f"{text} is an id and a name: write id:{text} or name:{text}")
        return named or numbered
    kind, _, rest = text.partition(":")
    if not named and _ID.fullmatch(rest) and kind in ("id", "name"):
        return look_up(db, int(rest)) if kind == "id" else called(db, rest)
    return named


def is_id(key: PersonKey) -> bool:
    return not isinstance(key, str) or bool(_ID.fullmatch(key.strip().removeprefix("id:")))


def resolve(db: Database, key: PersonKey) -> int:
    person = look_up(db, key)
    if person is None:
        what = f"has the id {key}" if is_id(key) else f"is called {key}"
        raise NotFoundError(f"nobody in this library {what}; `facefold people` lists everyone")
    return person


def label(db: Database, person: int) -> str:
    identity = decided.identity(db, person)
    return identity.name if identity and identity.name else f"person {person}"
