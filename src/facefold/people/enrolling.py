"""Teaching the library people from example photos: one person, or a whole roster."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facefold.catalog import decisions, groups, photos, queries, recipients, versions
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredFace
from facefold.decisions import names
from facefold.decisions.enrolling import enroll
from facefold.errors import DecisionError, InputError
from facefold.people.enrolment import choose_subject
from facefold.people.faces import Floats
from facefold.people.references import ALIKE, DIFFERENT, dominant, look_alikes, odd_one_out
from facefold.records import Notify, PackInUse, Skipped

_LISTED = 10


class Examples(NamedTuple):
    """Photos that are said to show one person, by their ids."""

    name: str
    photos: Mapping[int, Path]
    face: int | None = None
    """Which face of a single photo, counted from the left."""
    where: str = "those photos"
    """How a message points to them."""


class _Chosen(NamedTuple):
    examples: Examples
    faces: dict[int, StoredFace]
    """By photo."""


@dataclass
class Enroller:
    db: Database
    pack: PackInUse
    checked: bool
    """The user has looked, so faces that seem not to fit their names do not stop anything."""
    notify: Notify
    _chosen: dict[str, list[_Chosen]] = field(default_factory=lambda: defaultdict(list))
    _spellings: dict[str, str] = field(default_factory=dict)

    def add(self, examples: Examples) -> list[Skipped]:
        """Find the person's face in each photo. Returns the photos that have none."""
        name = self.expect(examples.name)
        usable = {photo: faces for photo in examples.photos if (faces := self._faces_in(photo))}
        if not usable:
            raise DecisionError(f"those photos show no face that could be {name}")
        person = names.called(self.db, name)
        # Every face has a vote, whatever was decided about it: else a bystander could win.
        chosen = {
            photo: face
            for photo, face in self._subject(examples, usable, person).items()
            for state in decisions.states(self.db, [face.id])
            if not (state.confirmed and state.person is None)
            and not (person and decisions.is_rejected(self.db, state.id, person))
        }
        if not chosen:
            raise DecisionError(f"the faces in those photos were ignored, or rejected from {name}")
        self._chosen[name].append(_Chosen(examples, chosen))
        return [
            Skipped(
                path, f"no face in it is {name}" if photo in usable else "no face to learn from"
            )
            for photo, path in examples.photos.items()
            if photo not in chosen
        ]

    def expect(self, name: str) -> str:
        """Someone who is to have a name, even if no face. Returns its one spelling."""
        spelling = self._spellings.setdefault(name.casefold(), name)
        self._chosen.setdefault(spelling, [])
        return spelling

    def commit(self, what: str) -> dict[int, int]:
        """One step of undo, or nothing at all. Returns each person, with the faces learnt."""
        persons = {name: names.called(self.db, name) for name in self._chosen}
        outdated = {name: self._outdated(name, person) for name, person in persons.items()}
        self._check(persons, outdated)
        faces = {
            name: sorted({face.id for each in chosen for face in each.faces.values()})
            for name, chosen in self._chosen.items()
        }
        released = [face for some in outdated.values() for face in some]
        enrolled = enroll(self.db, what, faces, released)
        return {person: len(faces[name]) for name, person in enrolled.items()}

    def _faces_in(self, photo: int) -> list[StoredFace]:
        return [f for f in photos.faces_in(self.db, photo, self.pack.fingerprint) if f.vector]

    def _subject(
        self, examples: Examples, usable: dict[int, list[StoredFace]], person: int | None
    ) -> dict[int, StoredFace]:
        known = groups.exemplars(self.db, self.pack.fingerprint, person).descriptors
        [(photo, faces), *more] = usable.items()
        if examples.face is not None:
            if len(examples.photos) > 1:
                raise InputError("a face can be picked in one photo, and not in several at once")
            if not 1 <= examples.face <= len(faces):
                raise InputError(f"there is no face {examples.face}: the photo has {len(faces)}")
            return {photo: sorted(faces, key=_from_the_left)[examples.face - 1]}
        if not more and not self._resembles(_vectors(faces), known):
            return {photo: self._dominant(examples, photo, faces)}
        choices = choose_subject(
            [_vectors(faces) for faces in usable.values()],
            [[face.box for face in faces] for faces in usable.values()],
            self.pack.match_distance,
            known=known if len(known) else None,
        )
        found = zip(usable.items(), choices, strict=True)
        return {photo: faces[choice] for (photo, faces), choice in found if choice is not None}

    def _resembles(self, faces: Floats, known: Floats) -> bool:
        return bool(
            len(known) and 1 - (faces @ known.T).max() < DIFFERENT * self.pack.match_distance
        )

    def _dominant(self, examples: Examples, photo: int, faces: list[StoredFace]) -> StoredFace:
        if len(faces) == 1:
            return faces[0]
        faces = sorted(faces, key=_from_the_left)
        size = versions.member(versions.family(self.db, photo), photo).size
        quality = {face.id: face.quality for face in queries.faces(self.db, photo=photo)}
        place = dominant(
            [face.box for face in faces],
            [quality.get(f.id, 0) for f in faces],
            *size,
        )
        if place is None:
            raise UnclearError(len(faces))
        self.notify(
            f"{examples.name}: took face {place + 1} of {len(faces)}, counted from the left, "
            f"in {examples.photos[photo].name}."
        )
        return faces[place]

    def _outdated(self, name: str, person: int | None) -> list[int]:
        """Picking a face takes back the one that the same photo taught before."""
        return [
            face.id
            for examples, chosen in self._chosen[name]
            if examples.face is not None and person is not None
            for photo, picked in chosen.items()
            for face in queries.faces(self.db, person=person, photo=photo)
            if face.id != picked.id
        ]

    def _check(self, persons: dict[str, int | None], outdated: dict[str, list[int]]) -> None:
        """One face is never two people. All else is a guess, which `checked` overrules."""
        new = {name: chosen for name, chosen in self._chosen.items() if chosen}
        owners: dict[int, str] = {}
        certain = [
            f"{each.examples.where}: the very same face is given to {owners[face.id]} and to {name}"
            for name, chosen in new.items()
            for each in chosen
            for face in each.faces.values()
            if owners.setdefault(face.id, name) != name
        ]
        _stop_at(certain, "Mend the names, or say which face is whose")
        released = {face for faces in outdated.values() for face in faces}
        taken = {
            f"the photos given for {owners[face.id]} show {face.name}": None
            for face in queries.faces(self.db, ids=owners.keys() - released)
            if face.confirmed and face.name and face.person != persons[owners[face.id]]
        }
        _stop_at([*taken], "Rename them with `facefold name`, or reject a face that is not theirs")
        if self.checked or not new:
            return
        others = {n: p for p, n in recipients.names(self.db).items() if p not in persons.values()}
        known = {
            name: self._known(person, [*released]) for name, person in (persons | others).items()
        }
        faults = [fault for name in new if (fault := self._two_faces(name, known[name]))]
        faults += self._two_names(new, known)
        _stop_at(faults, "If you have looked and all is right, use `checked=True`")

    def _known(self, person: int | None, gone: list[int]) -> Floats:
        facts, descriptors = groups.exemplars(self.db, self.pack.fingerprint, person)
        kept: Floats = descriptors[~np.isin(facts["id"], gone)]
        return kept

    def _two_faces(self, name: str, known: Floats) -> str | None:
        sets = [
            (each.examples.where, _vectors([*each.faces.values()])) for each in self._chosen[name]
        ]
        sets = [("the library", known), *sets] if len(known) else sets
        places, faces = zip(*sets, strict=True)
        if odd := odd_one_out(faces, DIFFERENT * self.pack.match_distance):
            return (
                f"{name} has two different faces, in {places[0]} and in {places[odd]}; "
                "two people need two names"
            )
        if odd := odd_one_out(faces, ALIKE * self.pack.match_distance):
            self.notify(f"Check that {name} is one person in {places[0]} and in {places[odd]}.")
        return None

    def _two_names(self, new: dict[str, list[_Chosen]], known: dict[str, Floats]) -> list[str]:
        sums, labels = [], []
        for name, chosen in new.items():
            faces = _vectors([face for each in chosen for face in each.faces.values()])
            # Whoever was let through before is not asked about again.
            if len(known[name]) and (faces @ known[name].T).max(axis=1).min() > 1 - 1e-5:
                continue
            sums.append(faces.sum(axis=0))
            labels.append((name, f"{name} ({chosen[0].examples.where})"))
        fresh = {name for name, _ in labels}
        for name, faces in known.items():
            if name not in fresh and len(faces):
                sums.append(faces.sum(axis=0))
                labels.append((name, f"{name} (in the library)"))
        means = np.array(sums, np.float32)
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        faults = []
        for one, other, is_same in look_alikes(means, len(fresh), self.pack.match_distance):
            both = f"{labels[one][1]} and {labels[other][1]}"
            if is_same:
                faults.append(f"{both} seem to be one face under two names")
            else:
                self.notify(f"{both} look alike: check their photos before handing them over.")
        return faults


class UnclearError(InputError):
    """No one face of a single photo stands out."""

    def __init__(self, faces: int) -> None:
        self.cause = f"it is unclear which of the photo's {faces} faces is meant"
        super().__init__(f"{self.cause}. Count from the left, and pick one as in `face=1`")


def _stop_at(faults: list[str], remedy: str) -> None:
    if faults:
        more = f"; and {len(faults) - _LISTED:,} more" if faults[_LISTED:] else ""
        raise DecisionError(f"nobody was enrolled. {'. '.join(faults[:_LISTED])}{more}. {remedy}")


def _vectors(faces: Sequence[StoredFace]) -> Floats:
    return np.stack([np.frombuffer(face.vector or b"", "<f4") for face in faces])


def _from_the_left(face: StoredFace) -> float:
    return face.box.left + face.box.width / 2
