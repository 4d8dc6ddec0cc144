"""Names in face tags become decisions, but never overrule one made here."""

from collections.abc import Sequence

from facefold.catalog import decisions, photos
from facefold.catalog.database import Database
from facefold.catalog.decisions import FaceState
from facefold.catalog.journal import UndoStep
from facefold.decisions import changes, names
from facefold.errors import InputError
from facefold.records import Tag


def import_tags(db: Database, tags: Sequence[Tag]) -> int:
    """The number of faces that took a name."""
    return sum(_import(db, tag) for tag in tags)


def _import(db: Database, tag: Tag) -> bool:
    try:
        name = names.clean(tag.name)
        person = names.called(db, name)
    except InputError:
        return False
    states = decisions.states(db, [tag.face])
    # Each name is read once, so undoing it, or renaming the person, lasts.
    if not states or not photos.note_tag(db, tag.face, name):
        return False
    [face] = states
    if person and decisions.is_rejected(db, face.id, person):
        return False
    if face.confirmed and (face.person == person or not _was_retagged(db, face, tag)):
        return False
    step = UndoStep(db, "tag", "take names from face tags", extend=True)
    if face.person not in (None, person):
        step.become("tag in a group")
    changes.pin(step, states, person or changes.new_named(step, name, face.person), fresh=True)
    return True


def _was_retagged(db: Database, face: FaceState, tag: Tag) -> bool:
    """Whether this file's tags agreed with the library until someone edited them."""
    current = decisions.identity(db, face.person).name if face.person else None
    return tag.edited and current is not None and photos.was_tagged(db, face.id, current)
