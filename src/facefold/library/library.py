"""`Library`: wiring and transactions. The logic is in the layers below.

Whatever loads NumPy or a network is imported where it is used, so that listings start quickly.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from facefold.catalog import (
    decisions,
    forget,
    journal,
    mentions,
    paths,
    photos,
    queries,
    recipients,
    remembered,
    settings,
)
from facefold.catalog.remembered import Export, Folder, Only, Search
from facefold.catalog.schema import open_catalog
from facefold.decisions import actions, backup, names
from facefold.decisions.dates import correct
from facefold.decisions.imports import import_tags
from facefold.decisions.names import PersonKey
from facefold.errors import CatalogError, InputError, NotFoundError, PhotoError
from facefold.files import JOBS_LOCK, SPARE_DECISIONS, located, remove_partials, taking_turns
from facefold.library.pack_in_use import adopt, adopt_own, pack_to_run
from facefold.people import name_suggestions, questions, ranks, when_to_group
from facefold.photos.dates import days_between
from facefold.records import (
    BirthReport,
    Decision,
    Device,
    Enrolment,
    Face,
    FaceFilter,
    GroupReport,
    GroupSettings,
    LinkMode,
    Match,
    NameSuggestion,
    Notify,
    PackInUse,
    PeopleFilter,
    Person,
    Photo,
    Progress,
    Recognition,
    ScanReport,
    Status,
    Suggestion,
    quiet,
)
from facefold.scan.plan import plan_scan
from facefold.scan.run import Scan, link_new
from facefold.scan.versions import CHANGED, open_frame, reopen, sidecar_stamps, unchanged
from facefold.wording import count

if TYPE_CHECKING:
    from filelock import BaseFileLock
    from numpy.typing import ArrayLike

    from facefold.export import ExportReport, TagReport
    from facefold.library.updating import Updater, UpdateReport
    from facefold.people.faces import Calibration, FaceSet, Ints
    from facefold.people.roster import RosterReport
    from facefold.photos import Picture
    from facefold.scan.descriptors import PhotoKey
    from facefold.scan.pool import Pool
    from facefold.vision.packs import Pack

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
People = PersonKey | Iterable[PersonKey]
Faces = int | Iterable[int]
When = str | int | date | None


class Library:
    """The faces in someone's photos, the people they belong to, and what the owner decided.

    One object may be used from many threads, and one folder by many processes.

        with Library("my-library") as library:
            library.scan("Pictures")
            library.group()
            library.name(library.people()[0].id, "Mum")
            library.export("By person")
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        model: PathLike | None = None,
        device: Device = "auto",
        progress: Progress = quiet,
        notify: Notify = quiet,
        create: bool = True,
    ) -> None:
        """Open the library in `folder`, or with `create` make it.

        The folder defaults to `FACEFOLD_LIBRARY`, then to the platform's user data folder. A new
        library takes the pack `model`, else `FACEFOLD_MODEL`, else the default, and remembers it.
        """
        self.folder = located(folder or default_folder())
        self.device = device
        self.progress = progress
        self.notify = notify
        self._model = model
        self._db = open_catalog(self.folder, create=create)

    def close(self) -> None:
        # The decisions are safe in the catalog already, so a spare that fails is no failure.
        with closing(self._db), suppress(OSError, CatalogError):
            if backup.spare_is_due(self._db):
                self.keep_spare()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Getting faces in.

    def scan(
        self,
        photos: Paths,
        *,
        exclude: Sequence[str] = (),
        skip: Paths = (),
        retry: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        recognize: bool = True,
        remember: bool = True,
        videos: bool = True,
        download: bool = False,
    ) -> ScanReport:
        """Find the faces in new or changed files under these folders or files.

        `exclude` holds globs and `skip` paths. `retry` reads files that failed before again.
        `scheduler` is the address of a Dask cluster to use in place of `workers` local processes.
        Once anyone has a name, new faces are grouped at once, unless `recognize` is off.
        With `remember`, `update` scans the folders again in the same way.
        `videos` are read after the photos. Files that are only in the cloud need `download`.
        """
        db, roots = self._db, _all_located(photos)
        globs, skipped = [exclude] if isinstance(exclude, str) else exclude, _all_located(skip)
        with self._job():
            pack = self._pack()
            plan = plan_scan(
                db,
                roots,
                pack.fingerprint,
                exclude=globs,
                skip=skipped,
                retry=retry,
                videos=videos,
                download=download,
                progress=self.progress,
            )
            if remember:
                options = {"exclude": list(globs), "skip": list(map(str, skipped))}
                kinds = {"videos": videos, "download": download}
                remembered.put_folders(db, filter(Path.is_dir, roots), {**options, **kinds})
            scan = Scan(db, plan, self._pack_in_use(), partial(import_tags, db))
            report = scan.run(partial(self._pool, pack, workers, scheduler), self.progress)
            if recognize and decisions.any_identity(db):
                self.regroup()
            backup.keep_spare(db)
        return report

    def use_model(
        self, model: PathLike, *, workers: int | None = None, scheduler: str | None = None
    ) -> ScanReport:
        """Describe every face again with another pack. Decisions stay, and a rerun resumes."""
        from facefold.vision.packs import find_pack

        pack = find_pack(model, self.notify)
        with self._job():
            # Prove that the pack runs before the library depends on it.
            pack.load(self.device)
            adopt(self._db, pack)
            self._model = model
            outdated = paths.embedded_by_others(self._db, pack.fingerprint)
            report = self.scan(
                outdated, workers=workers, scheduler=scheduler, recognize=False, remember=False
            )
            self.regroup()
        return report

    def add_descriptors(
        self,
        descriptors: ArrayLike,
        *,
        match_distance: float,
        photos: Sequence[PhotoKey] | None = None,
        boxes: Sequence[Sequence[int]] | None = None,
        quality: ArrayLike | None = None,
    ) -> list[int]:
        """Add (n, d) descriptors from a model of your own, and return the ids of their faces.

        `match_distance` is the cosine distance that best tells same from different for that
        model. `photos` says which photo each row is from: a file, which export then copies, or any
        other key. By default each has a photo of its own. `quality` runs from 0 to 1.
        """
        from facefold.people.grouping import FaceSet
        from facefold.scan.descriptors import store_descriptors

        faces = FaceSet.of(descriptors, quality)
        with self._job(), self._db.writing():
            pack = adopt_own(self._db, faces.descriptors.shape[1], match_distance)
            return store_descriptors(
                self._db, pack.fingerprint, faces.descriptors, faces.quality, photos, boxes
            )

    # Grouping and recognition.

    def group(self, how: GroupSettings | None = None, *, full: bool = False) -> GroupReport:
        """Group faces into people, within the user's decisions.

        A few new faces join the people there are. Many new faces, other settings, or `full`
        regroup everyone; people keep their ids either way.
        """
        db, how = self._db, how or GroupSettings()
        with self._job():
            pack = self._pack_in_use()
            link_new(db, pack, (), self.progress)  # after a scan that was stopped
            if full or when_to_group.needs_full(db, how) or when_to_group.is_behind(db):
                from facefold.people.regroup import regroup

                regroup(db, pack, how, full=full, progress=self.progress, notify=self.notify)
            report = self.last_grouping()
        assert report is not None
        return report

    def regroup(self, *, full: bool = False) -> GroupReport:
        """`group`, with the settings of the last grouping."""
        last = self.last_grouping()
        return self.group(last.settings if last else None, full=full)

    def last_grouping(self) -> GroupReport | None:
        return settings.last_grouping(self._db)

    def calibration(self) -> Calibration | None:
        """What the last full grouping learnt about this library's distances."""
        from facefold.people.regroup import calibration

        return calibration(self._db)

    def descriptors(self) -> tuple[Ints, FaceSet]:
        """The ids of the faces that grouping works on, and those faces as arrays, row by row."""
        from facefold.people.regroup import face_set

        return face_set(self._db, self._pack_in_use())

    def enroll(
        self, name: str, photos: Paths, *, face: int | None = None, checked: bool = False
    ) -> Enrolment:
        """Teach a person from example photos, which join the library, and look for them in it.

        Of a single photo, it takes the dominant face, or else `face`, counted from the left. It
        stops if the name has another face or the face another name, unless you have `checked`.
        """
        from facefold.people.enrolling import Enroller, Examples

        db, name, roots = self._db, names.clean(name), _all_located(photos)
        with self._job():
            report = self.scan(roots, recognize=False, remember=False)
            examples = {p: path for root in roots for p, path in paths.photos_under(db, root)}
            if report.skipped and not examples:
                raise InputError(f"{report.skipped[0].path}: {report.skipped[0].reason}")
            recipients.note_examples(db, examples, roster=False)
            with db.writing():
                enroller = Enroller(db, self._pack_in_use(), checked, self.notify)
                left_out = enroller.add(Examples(name, examples, face))
                [(person, used)] = enroller.commit(f"enroll {name}").items()
            self.regroup()
        return Enrolment(self._person(person), used, (*report.skipped, *left_out))

    def enroll_roster(
        self,
        roster: PathLike,
        *,
        references: PathLike | None = None,
        encoding: str | None = None,
        checked: bool = False,
    ) -> RosterReport:
        """`enroll` everyone in a spreadsheet of names and photos, as one step of undo.

        Its paths count from the folder `references`, or else from its own. No export has them.
        """
        from facefold.decisions.roster import read_roster
        from facefold.people.enrolling import Enroller
        from facefold.people.roster import RosterReport, enroll_guests, withhold_references

        db, folder = self._db, None if references is None else located(references)
        guests = read_roster(located(roster), folder, encoding, self.notify)
        with self._job():
            photos = [path for guest in guests for path in guest.photos]
            unread = self.scan(photos, recognize=False, remember=False).skipped
            withhold_references(db, guests)
            with db.writing():
                enroller = Enroller(db, self._pack_in_use(), checked, self.notify)
                left_out, people = enroll_guests(enroller, guests, unread)
            self.regroup()
        return RosterReport(tuple(queries.persons(db, people)), tuple(left_out))

    def who(self, photos: Paths) -> Recognition:
        """Name each face in these photos, which are not added to the library."""
        from facefold.people import known
        from facefold.scan.run import faces_in_files

        with closing(self._pool(self._pack(), None, None)) as pool:
            found, skipped = faces_in_files(_all_located(photos), pool, self.progress)
        matches = known.identify(self._db, self._pack_in_use(), found)
        faceless = tuple(photo.path for photo in found if not photo.faces)
        return Recognition(tuple(matches), faceless, tuple(skipped))

    # Questions. None runs a network or waits for a scan.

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
        if limit is None and self._db.writable:
            ranks.refresh(self._db)
        with self._db.reading():
            folded = names.fold(names.clean(search)) if search and search.strip() else None
            return queries.people(self._db, which, folded, limit, offset)

    def around(self, person: PersonKey, which: PeopleFilter = "all") -> list[Person]:
        """Everyone linked to this person by shared photos, in personalised PageRank order."""
        with self._db.reading():
            scores = ranks.scores(self._db, names.resolve(self._db, person))
            listed = queries.people(self._db, which, None, None, 0)
        linked = [replace(one, rank=scores[one.id]) for one in listed if scores.get(one.id)]
        return sorted(linked, key=lambda one: (-one.rank, one.id))

    def person(self, person: PersonKey) -> Person:
        with self._db.reading():
            return self._person(names.resolve(self._db, person))

    def companions(self, person: PersonKey, limit: int = 12) -> list[tuple[Person, int]]:
        """Who this person appears with most, and in how many photos."""
        with self._db.reading():
            return queries.companions(self._db, names.resolve(self._db, person), limit)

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
            return queries.faces(
                self._db,
                person=None if person is None else names.resolve(self._db, person),
                photo=None if photo is None else self._version(photo).id,
                which=which,
                doubtful_first=doubtful_first,
                every_path=every_path,
                after=after,
                limit=limit,
                offset=offset,
            )

    def parts(self, person: PersonKey) -> list[list[Face]]:
        """The people whom a mixed person may consist of: the largest first, typical faces first.

        Nothing changes until you `split` a part off, or `assign` it.
        """
        from facefold.people import known

        with self._db.reading():
            found = known.parts(self._db, self._pack_in_use(), names.resolve(self._db, person))
            face = {f.id: f for ids in found for f in queries.faces(self._db, ids=ids)}
        return [part for ids in found if (part := [face[one] for one in ids if one in face])]

    def face(self, face: int) -> Face:
        if found := queries.faces(self._db, ids=[int(face)]):
            return found[0]
        raise NotFoundError(f"no face has the id {face}")

    def photo(self, photo: int | PathLike) -> Photo:
        """By its id or its path. A copy gives the best version of its picture."""
        return self._photo(photo)

    def picture(self, photo: int | PathLike, frame: float = 0) -> Picture:
        """The photo's original, opened; `.pixels()` decodes it.

        `frame` is seconds into a video, or a TIFF's page from 0, as `Face.frame` gives it.
        """
        return reopen(self._db, self._version(photo).id, frame)

    def thumbnail(self, face: int) -> bytes | None:
        """A square JPEG, there even while the photo is offline. Own descriptors have none."""
        if jpeg := photos.thumbnail(self._db, int(face)):
            return jpeg
        from facefold.vision.faces import face_at

        # A box from a dump, or from a tag added after the scan, came without its pixels.
        with suppress(NotFoundError, PhotoError):
            found = self.face(face)
            return face_at(self.picture(found.photo, found.frame), found.box).thumbnail
        return None

    def find(
        self,
        people: People = (),
        *,
        any_of: People = (),
        without: People = (),
        since: When = None,
        until: When = None,
        best: int | None = None,
    ) -> list[Photo]:
        """The photos with all of `people`, one of `any_of` and none of `without`, oldest first.

        `since` and `until` are a year, a month or a day, and both count. `best` keeps at most
        that many: sharp, large, and spread over time.
        """
        from facefold.export.albums import as_they_are_now, found_by

        with self._db.reading():
            found = found_by(self._db, self._search(people, any_of, without, since, until, best))
        return as_they_are_now(found)

    def unjudged(
        self,
        people: People = (),
        *,
        any_of: People = (),
        without: People = (),
        since: When = None,
        until: When = None,
    ) -> int:
        """How many photos `find` leaves out for having no date, or one too vague to tell."""
        from facefold.export.albums import unjudged_by

        with self._db.reading():
            return unjudged_by(self._db, self._search(people, any_of, without, since, until, None))

    def suggestions(self, limit: int | None = 20, offset: int = 0) -> list[Suggestion]:
        """Who is probably one person, ordered so that few answers mend many faces."""
        with self._db.reading():
            return questions.open_suggestions(self._db, limit, offset)

    def suggested_names(self) -> list[NameSuggestion]:
        """Names for unnamed people, from keywords and Google Takeout. `name` accepts one."""
        return name_suggestions.open_names(self._db)

    def decline_name(self, person: PersonKey, name: str) -> None:
        """Never suggest this name for this person again."""
        with self._db.writing():
            mentions.decline(self._db, names.resolve(self._db, person), names.clean(name))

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
                **queries.totals(db),
            )

    def knows_path(self, path: PathLike) -> bool:
        return paths.knows(self._db, located(path))

    def pack_name(self) -> str | None:
        used = settings.pack(self._db)
        return used.name if used else None

    def device_in_use(self) -> str:
        """Where the networks run: "cpu" or "cuda"."""
        from facefold.vision.runtime import resolve_device

        return resolve_device(self.device)

    # Decisions. Each is one transaction and one step of undo.

    def name(self, person: PersonKey, name: str) -> Person:
        """Name or rename. Naming a group confirms its faces; a name in use merges the two.

        Letter case does not tell names apart.
        """
        with self._db.writing():
            return self._person(actions.name(self._db, names.resolve(self._db, person), name))

    def unname(self, person: PersonKey) -> None:
        with self._db.writing():
            actions.unname(self._db, names.resolve(self._db, person))

    def born(self, person: PersonKey, date: When) -> BirthReport:
        """Set a birth date: 2023, "2023-08", "2023-08-14" or a `date`. None removes it.

        No face in a photo that was surely taken earlier is given to this person. Those that they
        have are released, unless they are confirmed.
        """
        with self._db.writing():
            who = names.resolve(self._db, person)
            earlier = queries.faces(self._db, ids=actions.born(self._db, who, date))
            released = tuple(face for face in earlier if not face.confirmed)
            kept = tuple(face for face in earlier if face.confirmed)
            report = BirthReport(self._person(who), released, kept)
        if date is not None and (unread := photos.count_without_date_source(self._db)):
            self.notify(
                f"Scan your photos once more: the dates of {count(unread, 'photo')} were stored by "
                "an older release, and do not count until then."
            )
        return report

    def date(self, date: When, photos: Paths) -> int:
        """Say when the photos at or below these paths were taken, and count them. No file changes.

        The date is as for `born`. None takes the correction away.
        """
        db = self._db
        with db.writing():
            found = {root: paths.all_photos_under(db, root) for root in _all_located(photos)}
            if missing := next((root for root in found if not found[root]), None):
                raise NotFoundError(f"the library has no photo at {missing}; scan it first")
            return correct(db, [photo for each in found.values() for photo in each], date)

    def merge(self, *people: PersonKey) -> Person:
        """The largest keeps its id. A face that was rejected from any of them stays out."""
        with self._db.writing():
            return self._person(actions.merge(self._db, self._resolved(people)))

    def keep_apart(self, one: PersonKey, other: PersonKey) -> None:
        """They are two people: never group them together, nor suggest it."""
        with self._db.writing():
            actions.keep_apart(self._db, *self._resolved([one, other]))

    def split(self, faces: Faces, name: str | None = None) -> Person:
        """Make a new person of these faces."""
        with self._db.writing():
            return self._person(actions.split(self._db, _several(faces), name))

    def assign(self, person: PersonKey, faces: Faces) -> Person:
        """These faces are that person. A name that nobody has yet makes a new one."""
        with self._db.writing():
            return self._person(actions.assign(self._db, _several(faces), person))

    def confirm(self, faces: Faces) -> None:
        """These faces are who they are shown as."""
        with self._db.writing():
            actions.confirm_faces(self._db, _several(faces))

    def confirm_person(self, person: PersonKey) -> None:
        """Confirm every face that this person has now."""
        with self._db.writing():
            actions.confirm_person(self._db, names.resolve(self._db, person))

    def reject(self, faces: Faces, person: PersonKey | None = None) -> None:
        """These faces are not that person: by default, not who they are shown as."""
        with self._db.writing():
            wrong = None if person is None else names.resolve(self._db, person)
            actions.reject(self._db, _several(faces), wrong)

    def ignore(self, faces: Faces) -> None:
        """Strangers, or not faces at all: leave them out of groups, listings and exports."""
        with self._db.writing():
            actions.ignore_faces(self._db, _several(faces))

    def unignore(self, faces: Faces) -> None:
        with self._db.writing():
            actions.unignore_faces(self._db, _several(faces))

    def ignore_person(self, person: PersonKey) -> None:
        """Hide a person, along with their faces in photos to come."""
        with self._db.writing():
            actions.set_hidden(self._db, names.resolve(self._db, person), True)

    def unignore_person(self, person: PersonKey) -> None:
        with self._db.writing():
            actions.set_hidden(self._db, names.resolve(self._db, person), False)

    def set_cover(self, face: int) -> Person:
        with self._db.writing():
            return self._person(actions.set_cover(self._db, face))

    def draw(
        self, photo: int | PathLike, box: Sequence[int], person: PersonKey, frame: float = 0
    ) -> Face:
        """Mark a missed face: left, top, width, height. It is exported, and never an exemplar."""
        from facefold.vision.faces import face_at

        found = self._version(photo)
        picture = self.picture(photo, frame)
        area = actions.box_inside(replace(found, width=picture.width, height=picture.height), box)
        face = replace(face_at(picture, area), frame=frame)
        with self._db.writing():
            return self.face(actions.draw(self._db, found.id, face, person))

    def answer(self, face: int, other_face: int, same: bool) -> None:
        """Answer the suggestion with these two faces. A no is remembered."""
        with self._db.writing():
            actions.answer(self._db, face, other_face, same)

    def undo(self, steps: int = 1, *, regroup: bool = True) -> list[Decision]:
        """Reverse the latest decisions, and return them.

        A grouping that built on them is redone: now, or without `regroup` by the next export.
        """
        with self._db.writing():
            undone = actions.undo(self._db, steps)
        if regroup and when_to_group.rests_on_undone(self._db):
            self._catch_up()
        return undone

    # Keeping decisions, and forgetting.

    def dump_decisions(self, path: PathLike) -> int:
        """Save every decision as JSON, and return the number of people in the file."""
        return backup.dump(self._db, Path(path))

    def restore_decisions(self, path: PathLike) -> int:
        """Apply a dump as one step of undo, and return the number of faces in it."""
        from facefold.decisions.restore import restore

        with self._job():
            with self._db.writing():
                faces, erased = restore(self._db, Path(path))
            if erased:
                self._scrub()
        return faces

    def keep_spare(self) -> None:
        """Update the copy of the decisions that the library keeps beside its catalog.

        This does nothing while a job runs, rather than wait for it.
        """
        with suppress(TimeoutError, CatalogError), self._lock.acquire(blocking=False):
            backup.keep_spare(self._db)

    def forget_person(self, person: PersonKey) -> int:
        """Erase a person's name, descriptors and thumbnails for good, and count their faces.

        The history of undo goes too, since it holds names.
        """
        with self._job():
            with self._db.writing():
                faces = forget.erase_person(self._db, names.resolve(self._db, person))
            self._scrub()
        return faces

    def forget_path(self, path: PathLike) -> int:
        """The same for the photos at or below a path, unless they have copies elsewhere."""
        with self._job():
            with self._db.writing():
                if not self.knows_path(path):
                    raise NotFoundError(f"the library has nothing at {located(path)}")
                faces = forget.erase_path(self._db, located(path))
                remembered.drop(self._db, located(path), below=True)
            self._scrub()
        return faces

    # Writing outside the library.

    def export(
        self,
        out: PathLike,
        *,
        mode: LinkMode = "copy",
        dry_run: bool = False,
        within: Paths | None = None,
        only: Only | None = None,
        without: People = (),
        everyone: bool = False,
        zip: bool = False,
        all_copies: bool = False,
        embed_names: bool = False,
        anew: bool = False,
    ) -> ExportReport:
        """Bring a folder or a zip per person up to date, for the photos under `within` or for all.

        Photos of the people in `without` go to nobody, in later exports to `out` too, until one
        asks for `everyone`. `anew` makes an export again that was deleted, and is not unplugged.
        Of a picture's copies only the best is written, unless `all_copies`.
        `embed_names` puts the confirmed names inside the copies of JPEGs.
        The report's `failure` says whether anything was left out.
        """
        from facefold.export.deliveries import deliver
        from facefold.export.places import export_to

        db = self._db
        self._catch_up()
        asked = export_to(
            db,
            located(out),
            anew=anew,
            mode=mode,
            zip=zip,
            within=None if within is None else list(map(str, _all_located(within))),
            only=only,
            all_copies=all_copies,
            embed_names=embed_names,
            without=[remembered.someone(db, person) for person in self._resolved(without)],
        )
        return deliver(db, asked, everyone=everyone, dry_run=dry_run, progress=self.progress)

    def check_export(self, out: PathLike, photos: Paths, *, anew: bool = False) -> None:
        """Raise now what an export of these folders to `out` would, and write nothing."""
        from facefold.export import export_photos
        from facefold.export.places import export_to

        export_to(self._db, located(out), anew=anew)
        export_photos([], located(out), dry_run=True, within=_all_located(photos))

    def proposed_export(self, out: PathLike | None = None) -> Export:
        """The remembered export of a folder per person at `out`, or the latest, or a new one."""
        from facefold.export.places import proposed

        return proposed(self._db, None if out is None else located(out))

    def would_mix_with(self, out: PathLike) -> str | None:
        """In words, what a first export to `out` would put its folders among, if anything."""
        from facefold.export.places import would_mix_with

        return would_mix_with(self._db, located(out))

    def album(
        self,
        out: PathLike,
        people: People = (),
        *,
        any_of: People = (),
        without: People = (),
        since: When = None,
        until: When = None,
        best: int | None = None,
        mode: LinkMode = "copy",
        date_first: bool = False,
        jpeg: bool = False,
        max_size: int | None = None,
        zip: bool = False,
        dry_run: bool = False,
        anew: bool = False,
    ) -> ExportReport:
        """Put what `find` would return into one folder or one zip, which `update` keeps fresh.

        `max_size` is in pixels, for the longer side. An `out` that ends in .zip implies `zip`.
        """
        from facefold.export.albums import add_to_album
        from facefold.export.places import export_to, zip_named

        path = zip_named(located(out)) if zip else located(out)
        asked = export_to(
            self._db,
            path,
            anew=anew,
            mode=mode,
            zip=path == zip_named(path) and not path.is_dir(),
            searches=[self._search(people, any_of, without, since, until, best)],
            date_first=date_first,
            jpeg=jpeg,
            max_size=max_size,
        )
        return add_to_album(self._db, asked, dry_run=dry_run, progress=self.progress)

    def update(self, *, workers: int | None = None) -> UpdateReport:
        """Scan the remembered folders, group, and refresh the remembered exports."""
        return self._updater(workers).update()

    def watch(self, *, every: float = 5, workers: int | None = None) -> Iterator[UpdateReport]:
        """`update`, now and after each change. It looks for one at most `every` so many seconds."""
        return self._updater(workers).watch(every)

    def remembered(self) -> tuple[list[Folder], list[Export]]:
        """What `update` works on."""
        return remembered.folders(self._db), remembered.exports(self._db)

    def drop(self, path: PathLike) -> None:
        """Stop updating a folder or an export. Its photos stay in the library and on the disk."""
        if not remembered.drop(self._db, located(path)):
            raise NotFoundError(f"the library remembers no folder or export at {located(path)}")

    def export_found(
        self,
        found: Iterable[Photo],
        out: PathLike,
        *,
        mode: LinkMode = "copy",
        dry_run: bool = False,
    ) -> ExportReport:
        """Put any photos into one folder, once. `album` does more, for a search."""
        from facefold.export import export_selection

        return export_selection(
            queries.appearances(self._db),
            {photo.hash for photo in found},
            located(out),
            library=settings.library_id(self._db),
            outranked=recipients.outranked(self._db),
            mode=mode,
            dry_run=dry_run,
            progress=self.progress,
        )

    def annotate(self, matches: Iterable[Match], folder: PathLike) -> list[Path]:
        """Write a labelled copy of each photo that `who` found faces in, or of each such frame."""
        from facefold.plots.annotated_photos import save_annotated

        Path(folder).mkdir(parents=True, exist_ok=True)
        frames: dict[tuple[Path, float], list[Match]] = {}
        for match in matches:
            frames.setdefault((match.path, match.time or match.page - 1), []).append(match)
        return [
            save_annotated(open_frame(path, frame), faces, Path(folder), path.stem)
            for (path, frame), faces in frames.items()
        ]

    def write_tags(self, within: Paths | None = None, *, dry_run: bool = False) -> TagReport:
        """Write confirmed names to XMP sidecars. Photos themselves are never rewritten."""
        from facefold.export import write_tags

        db = self._db
        with self._job():
            roots = [None] if within is None else _all_located(within)
            for root in roots:
                if root and not paths.knows(db, root):
                    raise NotFoundError(f"the library has nothing at {root}; scan it first")
            files = [file for root in roots for file in queries.names_to_tag(db, root)]
            if not dry_run:
                # Noted first, so that no scan takes our own tags for new decisions.
                with db.writing():
                    photos.mark_tagged(db, {file.photo for file in files})
                    for file in files:
                        for face, region in file.regions.items():
                            photos.note_tag(db, face, region.name or "")
            current, stale = unchanged(files)
            if not dry_run:  # An edit that left no trace is now known, so the next scan reads it.
                with db.writing():
                    paths.set_touched(db, {one.path: "" for one in stale if one.reason == CHANGED})
            items = ((file.path, list(file.regions.values())) for file in current)
            stamps = sidecar_stamps([file.path for file in current])
            report = write_tags(items, dry_run=dry_run, progress=self.progress)
            # A sidecar that only we changed holds nothing new, so no scan need read its photo.
            with db.writing():
                for path, stamp in sidecar_stamps(report.written).items():
                    paths.restamp(db, path, stamps.get(path), stamp)
        waiting = sum(person.suggested for person in queries.people(db, "named", None, None, 0))
        return replace(report, skipped=(*report.skipped, *stale), unconfirmed=waiting)

    # Wiring.

    @property
    def _lock(self) -> BaseFileLock:
        self._db.check_present()  # Taking the lock would make its folder again.
        return self._lock_file

    @cached_property
    def _lock_file(self) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self.folder / JOBS_LOCK, mode=0o600)

    def _job(self) -> AbstractContextManager[None]:
        """Scans and groupings take turns. Decisions and listings never wait for them."""
        waiting = "Waiting for another scan or grouping of this library to end."
        return taking_turns(self._lock, lambda: self.notify(waiting))

    def _catch_up(self) -> None:
        """Place what scans and decisions have left waiting, unless a running job is about to."""
        db = self._db
        if settings.pack(db) and when_to_group.is_behind(db):
            with suppress(TimeoutError), self._lock.acquire(blocking=False):
                self.regroup()

    def _scrub(self) -> None:
        (self.folder / SPARE_DECISIONS).unlink(missing_ok=True)
        remove_partials(self.folder)
        self._db.scrub()
        backup.keep_spare(self._db)

    def _pool(self, pack: Pack, workers: int | None, scheduler: str | None) -> Pool:
        if scheduler:
            from facefold.scan.dask_pool import DaskPool

            return DaskPool(pack, self.device, scheduler)
        from facefold.scan.pool import ProcessPool

        if workers is not None and workers < 1:
            raise InputError("the number of workers must be 1 or more")
        return ProcessPool(pack, self.device, workers)

    def _pack(self) -> Pack:
        return pack_to_run(self._db, self._model, self.notify)

    def _pack_in_use(self) -> PackInUse:
        if used := settings.pack(self._db):
            return used
        raise NotFoundError(f"the library {self.folder} is empty: run `facefold scan PHOTOS` first")

    def _version(self, photo: int | PathLike) -> Photo:
        """A path means that very file, in its own pixels, even if a better copy stands for it."""
        found = self._photo(photo)
        stored = not isinstance(photo, int) and photos.by_id(
            self._db, paths.photo_at(self._db, located(photo))
        )
        if not stored:
            return found
        return replace(
            found, id=stored.id, hash=stored.hash, width=stored.width, height=stored.height
        )

    def _search(
        self,
        people: People,
        any_of: People,
        without: People,
        since: When,
        until: When,
        best: int | None,
    ) -> Search:
        from facefold.export.albums import search_for

        every, some, none = map(self._resolved, (people, any_of, without))
        return search_for(self._db, every, some, none, *days_between(since, until), best)

    def _updater(self, workers: int | None) -> Updater:
        from facefold.library.updating import Updater

        scan = partial(self.scan, workers=workers, recognize=False, remember=False)
        return Updater(self._db, scan, self.regroup, self.progress)

    def _person(self, person: int) -> Person:
        return queries.persons(self._db, [person])[0]

    def _photo(self, photo: int | PathLike) -> Photo:
        number = photo if isinstance(photo, int) else paths.photo_at(self._db, located(photo))
        if number is None or (found := queries.photo(self._db, number)) is None:
            raise NotFoundError(f"the library has no photo {photo}")
        return found

    def _resolved(self, people: People) -> list[int]:
        several = (
            people if isinstance(people, Iterable) and not isinstance(people, str) else [people]
        )
        return [names.resolve(self._db, person) for person in several]


def default_folder() -> Path:
    from platformdirs import user_data_path

    return located(
        os.environ.get("FACEFOLD_LIBRARY") or user_data_path("facefold", appauthor=False)
    )


def _all_located(given: Paths) -> list[Path]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return list(dict.fromkeys(map(located, several)))


def _several(faces: Faces) -> Iterable[int]:
    return faces if isinstance(faces, Iterable) else [faces]
