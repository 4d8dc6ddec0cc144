"""Correcting when photos were taken. It changes the library, and no file."""

from collections.abc import Collection
from datetime import date

from facefold.catalog import dates, decisions, versions
from facefold.catalog.database import Database
from facefold.catalog.journal import UndoStep
from facefold.decisions import changes
from facefold.errors import DecisionError
from facefold.photos.dates import past_period
from facefold.wording import count


def correct(db: Database, photos: Collection[int], typed: str | int | date | None) -> int:
    """One step of undo. With no date, corrections go. Returns the number of pictures."""
    period = None if typed is None else past_period(typed)
    pictures = {versions.standing_for(db, photo) for photo in photos}
    if period is None:
        pictures = {photo for photo in pictures if dates.corrected(db, _ids(db, photo))}
        if not pictures:
            raise DecisionError("none of those photos has a corrected date")
    which = count(len(pictures), "photo")
    what = f"set the date of {which} to {period}" if period else f"restore the date of {which}"
    step = UndoStep(db, "date", what)
    for photo in pictures:
        set_date(step, photo, period)
    for person, born in decisions.births(db).items():
        changes.release_before(step, person, born)
    return len(pictures)


def set_date(step: UndoStep, photo: int, period: str | None) -> None:
    """It holds for every version of the picture."""
    for corrected in dates.corrected(step.db, _ids(step.db, photo)):
        step.delete("corrections", corrected)
    if period:
        step.put("corrections", photo, period)
    versions.arrange(step.db, photo)


def _ids(db: Database, photo: int) -> list[int]:
    return [member.id for member in versions.family(db, photo)]
