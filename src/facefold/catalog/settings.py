"""The few values that a library remembers about itself."""

import hashlib
import json
import os
import platform
from dataclasses import asdict
from typing import Any, Literal, NamedTuple

from facefold.catalog.database import Database
from facefold.records import GroupReport, GroupSettings, PackInUse

Key = Literal[
    "id",  # tells this library's files from another's in one export folder
    "pack",
    "grouping",  # how the last full grouping went
    "calibration",  # what it learnt about the library
    "grouped_up_to",
    "rerank",  # the stored ranks are out of date
    "rematch",  # mentions or groups have changed since names were last matched to groups
    "revision",  # rises with every decision and undo
    "spare",  # the revision that the spare copy of the decisions has
    "folders",  # these two are `catalog.remembered`'s
    "exports",
    "examples",  # the photos that people were enrolled from
    "roster",
]


class GroupedUpTo(NamedTuple):
    """The decisions that the last grouping, full or not, was built on."""

    step: int = 0
    """The journal's latest when it began."""
    overtaken: bool = False
    """Something was decided or undone while it ran."""


def get(db: Database, key: Key, default: object = None) -> Any:
    text = db.value("SELECT json FROM settings WHERE key = ?", [key])
    return default if text is None else json.loads(text)


def put(db: Database, key: Key, value: object) -> None:
    db.run("REPLACE INTO settings VALUES (?, ?)", [key, json.dumps(value)])


def raise_by_one(db: Database, key: Key) -> None:
    put(db, key, get(db, key, 0) + 1)


def library_id(db: Database) -> str:
    """It stays when the folder moves, and a library built again in the same place has it too."""
    if get(db, "id") is None:
        place = os.fsencode(f"{platform.node()} {db.path}")
        put(db, "id", hashlib.sha256(place).hexdigest()[:32])
    return str(get(db, "id"))


def pack(db: Database) -> PackInUse | None:
    stored = get(db, "pack")
    return PackInUse(**stored) if stored else None


def set_pack(db: Database, new: PackInUse) -> None:
    with db.writing():
        old = pack(db)
        if old and (old.fingerprint, old.match_distance) != (new.fingerprint, new.match_distance):
            put(db, "grouping", None)
            put(db, "calibration", None)
            db.run("DELETE FROM suggestions")
        put(db, "pack", asdict(new))


def last_grouping(db: Database) -> GroupReport | None:
    if not (last := get(db, "grouping")):
        return None
    how = GroupSettings(**last["settings"])
    return GroupReport(how, last["cutoff"], last["faces"], tuple(last["cluster_counts"]))


def calibration(db: Database) -> dict[str, Any] | None:
    """None until this release has grouped the library in full."""
    stored: dict[str, Any] | None = get(db, "calibration")
    return stored


def grouped_up_to(db: Database) -> GroupedUpTo:
    step, overtaken = get(db, "grouped_up_to", GroupedUpTo())
    return GroupedUpTo(step, bool(overtaken))
