"""Decisions as plain JSON, in which a face is its photo's hash and its box."""

import json
from collections import defaultdict
from pathlib import Path

from facefold.catalog import decided, settings
from facefold.catalog.database import Database
from facefold.catalog.decided import Anchor, Identity
from facefold.catalog.schema import SPARE_DECISIONS
from facefold.errors import InputError
from facefold.files import replacing

FORMAT = "facefold decisions"
VERSION = 1


def dump(db: Database, path: Path) -> None:
    if path.exists() and not _is_dump(path):
        raise InputError(f"{path} exists and is no dump of decisions, so it is left as it is")
    with db.reading():
        document = _document(db)
    with replacing(path) as partial:
        partial.touch(0o600)
        partial.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")


def keep_spare(db: Database) -> None:
    """Bring up to date the dump that is kept in case the catalog is ever damaged."""
    revision = settings.get(db, "revision")
    if revision != settings.get(db, "spare"):
        dump(db, db.path.with_name(SPARE_DECISIONS))
        settings.put(db, "spare", revision)


def _is_dump(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(256)
    return not start or FORMAT.encode() in start


def _document(db: Database) -> dict[str, object]:
    confirmed, rejected = defaultdict(list), defaultdict(list)
    for face, owner in decided.confirmations(db):
        confirmed[owner].append(face)
    for face, person in decided.rejections(db):
        rejected[person].append(face)
    anchors = decided.anchors(
        db, (face for faces in (*confirmed.values(), *rejected.values()) for face in faces)
    )
    identities = {identity.person: identity for identity in decided.identities(db)}
    named = {person for person, identity in identities.items() if identity.name}
    persons = named | {person for person in confirmed if person is not None}

    def entry(identity: Identity) -> dict[str, object]:
        faces = confirmed[identity.person]
        return {
            "id": identity.person,
            "name": identity.name,
            "hidden": bool(identity.hidden),
            "cover": faces.index(identity.cover) if identity.cover in faces else None,
            "faces": [_face(anchors[face]) for face in faces],
            "rejected": [_face(anchors[face]) for face in rejected[identity.person]],
            "apart": [p for p in decided.apart_from(db, identity.person) if p in persons],
        }

    return {
        "format": FORMAT,
        "version": VERSION,
        "people": [entry(identities.get(person, Identity(person))) for person in sorted(persons)],
        "ignored": [_face(anchors[face]) for face in confirmed[None]],
    }


def _face(anchor: Anchor) -> dict[str, object]:
    size = [anchor.photo_width, anchor.photo_height]
    return {"photo": anchor.photo, "size": size, "box": anchor.box, "origin": anchor.origin}
