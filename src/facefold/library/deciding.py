"""Decisions. Each is one transaction and one step of undo, and lasts until its owner changes it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from facefold.catalog import erase, settings
from facefold.catalog.schema import SPARE_DECISIONS
from facefold.errors import InputError, NotFoundError
from facefold.files import located, remove_partials
from facefold.library.browsing import Browsing
from facefold.library.core import PathLike
from facefold.library.grouping import Grouping
from facefold.people import decisions, dump, names, questions
from facefold.people.names import PersonKey
from facefold.records import Box, Decision, Face, Person

Faces = int | Iterable[int]


def _several(faces: Faces) -> Iterable[int]:
    return faces if isinstance(faces, Iterable) else [faces]


class Deciding(Browsing, Grouping):
    def name(self, person: PersonKey, name: str) -> Person:
        """Name or rename. Naming a group confirms its faces; a name in use merges the two."""
        with self._db.writing():
            return self._person(decisions.name(self._db, names.resolve(self._db, person), name))

    def unname(self, person: PersonKey) -> None:
        with self._db.writing():
            decisions.unname(self._db, names.resolve(self._db, person))

    def merge(self, *people: PersonKey) -> Person:
        """The largest keeps its id. A face that was rejected from any of them stays out."""
        with self._db.writing():
            return self._person(decisions.merge(self._db, self._resolved(people)))

    def keep_apart(self, one: PersonKey, other: PersonKey) -> None:
        """They are two people: never group them together, nor suggest it."""
        with self._db.writing():
            decisions.keep_apart(self._db, *self._resolved([one, other]))

    def split(self, faces: Faces, name: str | None = None) -> Person:
        """Make a new person of these faces."""
        with self._db.writing():
            return self._person(decisions.split(self._db, _several(faces), name))

    def assign(self, person: PersonKey, faces: Faces) -> Person:
        """These faces are that person. A name that nobody has yet makes a new one."""
        with self._db.writing():
            return self._person(decisions.assign(self._db, _several(faces), person))

    def confirm(self, faces: Faces) -> None:
        """These faces are who they are shown as."""
        with self._db.writing():
            decisions.confirm_faces(self._db, _several(faces))

    def confirm_person(self, person: PersonKey) -> None:
        """Confirm every face that this person has now."""
        with self._db.writing():
            decisions.confirm_person(self._db, names.resolve(self._db, person))

    def reject(self, faces: Faces, person: PersonKey | None = None) -> None:
        """These faces are not that person: by default, not who they are shown as."""
        with self._db.writing():
            wrong = None if person is None else names.resolve(self._db, person)
            decisions.reject(self._db, _several(faces), wrong)

    def ignore(self, faces: Faces) -> None:
        """Strangers, or not faces at all: leave them out of groups, listings and exports."""
        with self._db.writing():
            decisions.ignore_faces(self._db, _several(faces))

    def unignore(self, faces: Faces) -> None:
        with self._db.writing():
            decisions.unignore_faces(self._db, _several(faces))

    def ignore_person(self, person: PersonKey) -> None:
        """Hide a person, along with their faces in photos to come."""
        with self._db.writing():
            decisions.set_hidden(self._db, names.resolve(self._db, person), True)

    def unignore_person(self, person: PersonKey) -> None:
        with self._db.writing():
            decisions.set_hidden(self._db, names.resolve(self._db, person), False)

    def set_cover(self, face: int) -> Person:
        with self._db.writing():
            return self._person(decisions.set_cover(self._db, face))

    def draw(self, photo: int | PathLike, box: Sequence[int], person: PersonKey) -> Face:
        """Mark a missed face: left, top, width, height. It is exported, and never an exemplar."""
        from facefold.vision.faces import face_at

        found, area = self._photo(photo), Box(*map(int, box))
        across = 0 <= area.left < area.left + area.width <= found.width
        if not (across and 0 <= area.top < area.top + area.height <= found.height):
            raise InputError(f"that box is not inside the photo of {found.width} x {found.height}")
        face = face_at(self.picture(found.id), area)
        with self._db.writing():
            return self.face(decisions.draw(self._db, found.id, face, person))

    def answer(self, face: int, other_face: int, same: bool) -> None:
        """Answer the suggestion with these two faces. A no is remembered."""
        with self._db.writing():
            questions.answer(self._db, face, other_face, same)

    def undo(self, steps: int = 1, *, regroup: bool = True) -> list[Decision]:
        """Reverse the latest decisions, and return them.

        A grouping that built on them is redone: now, or without `regroup` by the next export.
        """
        with self._db.writing():
            undone = decisions.undo(self._db, steps)
        if regroup and settings.get(self._db, "regroup"):
            self._catch_up()
        return undone

    def dump_decisions(self, path: PathLike) -> int:
        """Save every decision as JSON, and return the number of people in the file."""
        return dump.dump(self._db, Path(path))

    def restore_decisions(self, path: PathLike) -> int:
        """Apply a dump as one step of undo, and return the number of faces in it."""
        from facefold.people.restore import restore

        with self._job():
            with self._db.writing():
                faces, erased = restore(self._db, Path(path))
            if erased:
                self._scrub()
        return faces

    def forget_person(self, person: PersonKey) -> int:
        """Erase a person's name, descriptors and thumbnails for good, and count their faces.

        The history of undo goes too, since it holds names.
        """
        with self._job():
            with self._db.writing():
                faces = erase.erase_person(self._db, names.resolve(self._db, person))
            self._scrub()
        return faces

    def forget_path(self, path: PathLike) -> int:
        """The same for the photos at or below a path, unless they have copies elsewhere."""
        with self._job():
            with self._db.writing():
                if not self.knows_path(path):
                    raise NotFoundError(f"the library has nothing at {located(path)}")
                faces = erase.erase_path(self._db, located(path))
            self._scrub()
        return faces

    def knows_path(self, path: PathLike) -> bool:
        return erase.knows(self._db, located(path))

    def _scrub(self) -> None:
        (self.folder / SPARE_DECISIONS).unlink(missing_ok=True)
        remove_partials(self.folder)
        self._db.scrub()
        dump.keep_spare(self._db)
