"""Decisions as plain JSON, in which a face is its photo's hash and its box."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from facefold.catalog import dates, decisions, settings
from facefold.catalog.database import Database
from facefold.catalog.decisions import Anchor, Identity
from facefold.errors import InputError
from facefold.files import SPARE_DECISIONS, check_folder_of, remove_partials, replacing
from facefold.photos.other_libraries import check_outside_bundles

FORMAT = "facefold decisions"
VERSION = 2


# A small spare is renewed after every command. A large one would slow each decision, so it waits.
SMALL_SPARE = 100_000
SPARE_SECONDS = 600


def dump(db: Database, path: Path) -> int:
    """The number of people in the file."""
    check_folder_of(path)
    check_outside_bundles(path)
    if path.exists() and not _is_dump(path):
        raise InputError(f"{path} exists and is no dump of decisions, so it is left as it is")
    document = _document(db)
    if path.exists() and not (document["people"] or document["ignored"] or document["dates"]):
        raise InputError(
            f"the library {db.path.parent} has no decisions, so {path} is left as it is"
        )
    _write(document, path)
    return len(document["people"])


def keep_spare(db: Database) -> None:
    """Bring up to date the dump that is kept in case the catalog is ever damaged."""
    revision = settings.get(db, "revision")
    if revision != settings.get(db, "spare"):
        remove_partials(db.path.parent)
        _write(_document(db), db.path.with_name(SPARE_DECISIONS))
        settings.put(db, "spare", revision)


def spare_is_due(db: Database) -> bool:
    if settings.get(db, "revision") == settings.get(db, "spare"):
        return False
    try:
        status = db.path.with_name(SPARE_DECISIONS).stat()
    except FileNotFoundError:
        return True
    return status.st_size <= SMALL_SPARE or time.time() - status.st_mtime > SPARE_SECONDS


def _write(document: dict[str, Any], path: Path) -> None:
    with replacing(path) as partial:
        partial.touch(0o600)
        partial.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")


def _is_dump(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(256)
    return not start or FORMAT.encode() in start


def _document(db: Database) -> dict[str, Any]:
    with db.reading():
        return _decisions(db)


def _decisions(db: Database) -> dict[str, Any]:
    confirmed, rejected = defaultdict(list), defaultdict(list)
    for face, owner in decisions.confirmations(db):
        confirmed[owner].append(face)
    for face, person in decisions.rejections(db):
        rejected[person].append(face)
    anchors = decisions.anchors(
        db, (face for faces in (*confirmed.values(), *rejected.values()) for face in faces)
    )
    identities = {identity.person: identity for identity in decisions.identities(db)}
    named = {person for person, identity in identities.items() if identity.name}
    persons = named | {person for person in confirmed if person is not None}

    def described(identity: Identity) -> dict[str, object]:
        faces = confirmed[identity.person]
        return {
            "id": identity.person,
            "name": identity.name,
            "born": identity.born,
            "hidden": bool(identity.hidden),
            "cover": faces.index(identity.cover) if identity.cover in faces else None,
            "faces": [_face(anchors[face]) for face in faces],
            "rejected": [_face(anchors[face]) for face in rejected[identity.person]],
            "apart": [p for p in decisions.apart_from(db, identity.person) if p in persons],
        }

    return {
        "format": FORMAT,
        "version": VERSION,
        "people": [
            described(identities.get(person, Identity(person))) for person in sorted(persons)
        ],
        "ignored": [_face(anchors[face]) for face in confirmed[None]],
        "dates": [
            {"photo": photo, "size": size, "date": date}
            for photo, *size, date in dates.corrections(db)
        ],
    }


def _face(anchor: Anchor) -> dict[str, object]:
    size = [anchor.photo_width, anchor.photo_height]
    face = {"photo": anchor.photo, "size": size, "box": anchor.box, "origin": anchor.origin}
    return {**face, "frame": anchor.frame} if anchor.frame else {**face}
