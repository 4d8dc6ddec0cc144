"""Putting a file's tags on the faces of its picture. Tags from before an edit name nobody."""

from collections.abc import Sequence
from typing import NamedTuple

from facefold.catalog import photos, versions
from facefold.catalog.database import Database
from facefold.photos import PhotoFile
from facefold.photos.overlap import pair_boxes
from facefold.photos.warps import Warp
from facefold.records import FoundFace, Tag


class Tagged(NamedTuple):
    """A file whose tags wait until its photo has been joined to its other versions."""

    file: PhotoFile
    photo: int
    before: int | None
    """The photo that the file held."""
    tags: Sequence[tuple[str, FoundFace]]
    from_picasa: frozenset[str] = frozenset()


def on_faces(db: Database, tagged: Tagged) -> list[Tag]:
    """A tag on no face that the library has becomes a face."""
    photo = photos.by_id(db, tagged.photo)
    assert photo is not None
    is_edited = _has_same_frame(db, tagged.photo, tagged.before)
    met = photos.tag_names(db, photo.id)
    if tagged.before and not is_edited and tagged.file.sidecars:
        met |= _inherit(db, tagged.before, photo.id)
    stored = [face for face in photos.faces_in(db, photo.id) if not face.frame]
    found = []
    pairs = pair_boxes([face.box for _, face in tagged.tags], [face.box for face in stored])
    for i, (name, face) in enumerate(tagged.tags):
        if i not in pairs:
            if name not in met:
                found.append(Tag(photos.add_face(db, photo, face, "tagged"), name, is_edited))
        elif is_edited or name not in met:
            found.append(Tag(stored[pairs[i]].id, name, is_edited))
        else:
            # It was read in another version, and its box may not have followed the edit.
            photos.note_tag(db, stored[pairs[i]].id, name)
    return found


def _has_same_frame(db: Database, photo: int, before: int | None) -> bool:
    if before is None or before == photo or not versions.are_linked(db, photo, before):
        return before == photo
    members = versions.family(db, photo)
    return (
        versions.member(members, photo).to(versions.member(members, before)).distance(Warp()) < 0.01
    )


def _inherit(db: Database, before: int, photo: int) -> set[str]:
    """A sidecar outlives its photo, and says nothing about the one that takes its name."""
    if stale := photos.tag_names(db, before):
        photos.mark_tagged(db, [photo])  # So that `tags write` withdraws what it wrote.
    return stale
