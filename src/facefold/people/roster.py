"""Enrolling everyone on a roster at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from facefold.catalog import paths, recipients
from facefold.catalog.database import Database
from facefold.decisions.roster import Guest
from facefold.errors import DecisionError, InputError
from facefold.people.enrolling import Enroller, Examples, UnclearError
from facefold.records import Person, Skipped


class LeftOut(NamedTuple):
    """A row that taught the library nothing."""

    line: int
    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class RosterReport:
    people: tuple[Person, ...]
    """A guest whose photo was of no use has a name and no faces, and so will get nothing."""
    left_out: tuple[LeftOut, ...]


def withhold_references(db: Database, guests: Sequence[Guest]) -> None:
    """They are in the library from the scan on, even if the roster then stops."""
    roots = (root for guest in guests for root in guest.photos)
    photos = (photo for root in roots for photo, _ in paths.photos_under(db, root))
    recipients.note_examples(db, photos, roster=True)


def enroll_guests(
    enroller: Enroller, guests: Sequence[Guest], unread: Sequence[Skipped]
) -> tuple[list[LeftOut], list[int]]:
    left_out = list(_add_guests(enroller, guests, unread))
    return left_out, list(enroller.commit("enroll a roster"))


def _add_guests(
    enroller: Enroller, guests: Sequence[Guest], unread: Sequence[Skipped]
) -> Iterator[LeftOut]:
    for guest in guests:
        enroller.expect(guest.name)
        if not guest.photos:
            yield LeftOut(guest.line, guest.name, "no photo is given")
        for root in guest.photos:
            if reason := _add(enroller, guest, root, unread):
                yield LeftOut(guest.line, guest.name, f"{root.name}: {reason}")


def _add(enroller: Enroller, guest: Guest, root: Path, unread: Sequence[Skipped]) -> str | None:
    photos = dict(paths.photos_under(enroller.db, root))
    if not photos:
        return next((s.reason for s in unread if s.path.is_relative_to(root)), "not a photo")
    try:
        enroller.add(Examples(guest.name, photos, guest.face, f"line {guest.line}"))
    except UnclearError as error:
        return f"{error.cause}; put its number from the left in a column headed Face"
    except (InputError, DecisionError) as error:
        return str(error).replace("those photos show", "it shows")
    return None
