"""Whether a library needs grouping, and whether in full or only its fresh faces.

Nothing else asks for a full grouping. Decisions say what kind they are, each grouping notes the
last decision that it saw, and the rule here reads both. So undoing a decision also takes back the
grouping that it would have cost.
"""

from facefold.catalog import decisions, journal, photos, settings
from facefold.catalog.database import Database
from facefold.catalog.journal import Kind
from facefold.records import GroupSettings

GROWTH = 0.1
"""Once a library has grown by this share since its last full grouping, it gets another."""

FAR_REACHING: set[Kind] = {"enroll", "tag in a group", "take apart", "born", "restore", "forget"}
"""Decisions that may change who other faces are, beyond those that they name."""
CORRECTIONS: set[Kind] = {"name", "merge", "keep apart", "split", "assign", "confirm", "reject"}
"""Decisions that may tell look-alikes apart."""


def is_behind(db: Database) -> bool:
    """Whether scans or decisions have left work for a grouping."""
    return photos.any_fresh(db) or _is_unsettled(db) or was_corrected(db)


def was_corrected(db: Database) -> bool:
    """Whether the unconfirmed faces of look-alikes are to be shared out again."""
    kinds = journal.kinds_after(db, settings.grouped_up_to(db).step)
    return bool(CORRECTIONS & kinds) and decisions.anyone_partly_confirmed(db)


def needs_full(db: Database, how: GroupSettings) -> bool:
    last = settings.last_grouping(db)
    return (
        last is None
        or last.settings != how
        or settings.calibration(db) is None
        or _is_unsettled(db)
    )


def has_outgrown(db: Database, faces: int, fresh: int) -> bool:
    """The one reason for a full grouping that shows only once the faces are loaded."""
    last = settings.last_grouping(db)
    return last is None or max(faces - last.faces, fresh) > GROWTH * last.faces


def rests_on_undone(db: Database) -> bool:
    """Whether the last grouping built on a decision that is no more."""
    seen = settings.grouped_up_to(db).step
    return bool(seen) and not journal.has_step(db, seen)


def _is_unsettled(db: Database) -> bool:
    seen, overtaken = settings.grouped_up_to(db)
    return overtaken or rests_on_undone(db) or bool(FAR_REACHING & journal.kinds_after(db, seen))
