"""The folders that a library scans and the exports that it keeps, with their options.

They are few, so each kind is one setting. They are not decisions: no undo or dump has them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from facefold.catalog import settings
from facefold.catalog.database import AMONG, Database, listed
from facefold.records import LinkMode

Only = Literal["named", "confirmed"]


@dataclass(frozen=True)
class Folder:
    path: str
    options: dict[str, Any]
    """The arguments of `Library.scan` that say what to read."""


@dataclass(frozen=True)
class Someone:
    """A person, in terms that outlast a merge or a regrouping, and that hold no name."""

    person: int
    faces: list[int]


@dataclass(frozen=True)
class Search:
    """What `find` was asked."""

    people: list[Someone]
    any_of: list[Someone]
    without: list[Someone]
    since: str | None
    until: str | None
    best: int | None
    gave: list[int] = field(default_factory=list)
    """The photos that it put in its album."""


@dataclass(frozen=True)
class Export:
    """A folder or a zip per person, or with `searches` an album."""

    path: str
    drive: str
    """The mount point that it was under."""
    mode: LinkMode = "copy"
    zip: bool = False
    within: list[str] | None = None
    only: Only | None = None
    without: list[Someone] = field(default_factory=list)
    searches: list[Search] = field(default_factory=list)
    date_first: bool = False
    jpeg: bool = False
    max_size: int | None = None
    all_copies: bool = False
    embed_names: bool = False

    @property
    def is_album(self) -> bool:
        return bool(self.searches)


def folders(db: Database) -> list[Folder]:
    return [Folder(**each) for each in settings.get(db, "folders", [])]


def exports(db: Database) -> list[Export]:
    """The one that was last asked for comes last."""
    return [_export(**each) for each in settings.get(db, "exports", [])]


def export_at(db: Database, path: Path, *, album: bool) -> Export | None:
    return next((e for e in exports(db) if (e.path, e.is_album) == (str(path), album)), None)


def put_folders(db: Database, paths: Iterable[Path], options: dict[str, Any]) -> None:
    with db.writing():
        known = {folder.path: folder for folder in folders(db)}
        known |= {str(path): Folder(str(path), options) for path in paths}
        _store(db, "folders", known.values())


def put_export(db: Database, new: Export) -> None:
    with db.writing():
        others = (e for e in exports(db) if (e.path, e.is_album) != (new.path, new.is_album))
        _store(db, "exports", [*others, new])


def drop(db: Database, path: Path, *, below: bool = False) -> bool:
    """Whether anything was remembered there. With `below`, no trace of the path stays."""

    def stays(other: str) -> bool:
        return not Path(other).is_relative_to(path) if below else Path(other) != path

    with db.writing():
        old = folders(db), exports(db)
        new = [f for f in old[0] if stays(f.path)], [e for e in old[1] if stays(e.path)]
        _store(db, "folders", new[0])
        _store(
            db,
            "exports",
            (
                replace(e, within=list(filter(stays, e.within))) if below and e.within else e
                for e in new[1]
            ),
        )
    return old != new


def someone(db: Database, person: int) -> Someone:
    return Someone(person, db.column("SELECT id FROM faces WHERE person = ? ORDER BY id", [person]))


def who_is_now(db: Database, was: Someone) -> int | None:
    """A person who is no more lives on in whoever has most of their faces."""
    if db.value(
        """SELECT EXISTS (SELECT 1 FROM faces WHERE person = ?1)
        OR EXISTS (SELECT 1 FROM identities WHERE person = ?1 AND name IS NOT NULL)""",
        [was.person],
    ):
        return was.person
    sql = f"SELECT person FROM faces WHERE id {AMONG} AND person IS NOT NULL"
    heirs = Counter(db.column(sql, [listed(was.faces)]))
    return heirs.most_common(1)[0][0] if heirs else None


def _store(
    db: Database, key: Literal["folders", "exports"], values: Iterable[Folder | Export]
) -> None:
    settings.put(db, key, [asdict(each) for each in values])


def _export(without: list[Any], searches: list[Any], **rest: Any) -> Export:
    return Export(without=_people(without), searches=[_search(**s) for s in searches], **rest)


def _search(people: list[Any], any_of: list[Any], without: list[Any], **rest: Any) -> Search:
    return Search(_people(people), _people(any_of), _people(without), **rest)


def _people(stored: list[Any]) -> list[Someone]:
    return [Someone(**each) for each in stored]
