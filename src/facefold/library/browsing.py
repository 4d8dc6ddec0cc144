"""Questions to a library. None of them runs a network or waits for a scan."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from facefold.catalog import decided, journal, listings, paths, photos, settings
from facefold.errors import InputError, NotFoundError, PhotoError
from facefold.library.core import Core, PathLike
from facefold.people import names, questions, ranks
from facefold.people.names import PersonKey
from facefold.records import (
    Decision,
    Face,
    FaceFilter,
    PeopleFilter,
    Person,
    Photo,
    Status,
    Suggestion,
)
from facefold.scan.versions import reopen

if TYPE_CHECKING:
    from facefold.people.grouping import Calibration, FaceSet
    from facefold.people.grouping.faces import Ints
    from facefold.photos import Picture

People = PersonKey | Iterable[PersonKey]


class Browsing(Core):
    def people(
        self,
        which: PeopleFilter = "all",
        *,
        search: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Person]:
        """In PageRank order; "all" leaves out the hidden. `search` is a part of a name.

        A page (a `limit`) keeps the order of the last whole listing or full grouping, so that
        people do not jump about while they are being named.
        """
        if limit is None:
            ranks.refresh(self._db)
        with self._db.reading():
            folded = names.fold(names.clean(search)) if search and search.strip() else None
            return listings.people(self._db, which, folded, limit, offset)

    def around(self, person: PersonKey) -> list[Person]:
        """Everyone linked to this person by shared photos, in personalised PageRank order."""
        with self._db.reading():
            scores = ranks.scores(self._db, names.resolve(self._db, person))
            linked = sorted((p for p in scores if scores[p] > 0), key=lambda p: -scores[p])
            return [replace(p, rank=scores[p.id]) for p in listings.persons(self._db, linked)]

    def person(self, person: PersonKey) -> Person:
        with self._db.reading():
            return self._person(names.resolve(self._db, person))

    def companions(self, person: PersonKey, limit: int = 12) -> list[tuple[Person, int]]:
        """Who this person appears with most, and in how many photos."""
        with self._db.reading():
            return listings.companions(self._db, names.resolve(self._db, person), limit)

    def faces(
        self,
        person: PersonKey | None = None,
        *,
        photo: int | PathLike | None = None,
        which: FaceFilter = "all",
        doubtful_first: bool = False,
        every_path: bool = False,
        after: int | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Face]:
        """A person's faces come confirmed and central ones first, unless `doubtful_first`.

        Ignored faces are left out unless their person or photo is asked for. With `every_path`,
        a face is listed once for each copy of its photo. `after` is the face that the last page
        ended with: unlike `offset`, it costs nothing for the faces before it.
        """
        with self._db.reading():
            return listings.faces(
                self._db,
                person=None if person is None else names.resolve(self._db, person),
                photo=None if photo is None else self._photo(photo).id,
                which=which,
                doubtful_first=doubtful_first,
                every_path=every_path,
                after=after,
                limit=limit,
                offset=offset,
            )

    def face(self, face: int) -> Face:
        if found := listings.faces(self._db, ids=[int(face)]):
            return found[0]
        raise NotFoundError(f"no face has the id {face}")

    def photo(self, photo: int | PathLike) -> Photo:
        """By its id or its path."""
        return self._photo(photo)

    def picture(self, photo: int | PathLike) -> Picture:
        """The photo's original, opened; `.pixels()` decodes it."""
        found = self._photo(photo)
        return reopen(found.hash, paths.paths_of(self._db, found.id))

    def thumbnail(self, face: int) -> bytes | None:
        """A square JPEG, there even while the photo is offline. Own descriptors have none."""
        if jpeg := photos.thumbnail(self._db, int(face)):
            return jpeg
        from facefold.vision.faces import face_at

        # A box from a dump, or from a tag added after the scan, came without its pixels.
        with suppress(NotFoundError, PhotoError):
            found = self.face(face)
            return face_at(self.picture(found.photo), found.box).thumbnail
        return None

    def find(
        self,
        people: People,
        *,
        without: People = (),
        since: date | None = None,
        until: date | None = None,
    ) -> list[Photo]:
        """The photos with all of `people` and none of `without`, oldest first. Both days count."""
        db = self._db
        with db.reading():
            together = sorted(self._resolved(people), key=lambda p: decided.size(db, p))
            if not together:
                raise InputError("name at least one person to find")
            return listings.find(db, together, self._resolved(without), since, until)

    def suggestions(self, limit: int | None = 20, offset: int = 0) -> list[Suggestion]:
        """Who is probably one person, ordered so that few answers mend many faces."""
        with self._db.reading():
            return questions.open_suggestions(self._db, limit, offset)

    def history(self, limit: int | None = None) -> list[Decision]:
        """What `undo` would reverse, the latest first."""
        return journal.history(self._db, limit)

    def status(self) -> Status:
        db = self._db
        with db.reading():
            pack, last = settings.pack(db), self.last_grouping()
            return Status(
                library=self.folder,
                pack=pack,
                cutoff=last.cutoff if last else None,
                outdated=len(paths.embedded_by_others(db, pack.fingerprint)) if pack else 0,
                skipped=tuple(paths.failures(db)),
                **listings.totals(db),
            )

    def descriptors(self) -> tuple[Ints, FaceSet]:
        """The ids of the faces that grouping works on, and those faces as arrays, row by row."""
        from facefold.people.regroup import face_set

        return face_set(self._db, self._pack_in_use())

    def calibration(self) -> Calibration | None:
        """What the last full grouping learnt about this library's distances."""
        from facefold.people.regroup import calibration

        return calibration(self._db)

    def _resolved(self, people: People) -> list[int]:
        several = (
            people if isinstance(people, Iterable) and not isinstance(people, str) else [people]
        )
        return [names.resolve(self._db, person) for person in several]
