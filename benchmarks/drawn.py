"""Libraries drawn from the labelled sets, with the truth about each face."""

import argparse
import csv
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np

from benchmarks import labelled as sets
from benchmarks.sheets import paste
from facefold.people.evaluation.labels import read_labels
from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.faces import FaceSet

BYSTANDER = -1
FOLDS = 4


@dataclass(frozen=True)
class Drawn:
    faces: FaceSet
    match_distance: float
    truth: np.ndarray
    """Each face's person, as a number that is theirs in every library. People's faces come in the
    order of their labels, which in fgnet is by age."""
    missed: np.ndarray
    """The person of each labelled face that was not found."""

    def __add__(self, other: "Drawn") -> "Drawn":
        return Drawn(
            self.faces.followed_by(other.faces),
            self.match_distance,
            np.r_[self.truth, other.truth],
            np.r_[self.missed, other.missed],
        )

    def with_faces(self, **columns: np.ndarray) -> "Drawn":
        return replace(self, faces=replace(self.faces, **columns))


def fold_of(person: np.ndarray) -> np.ndarray:
    return person % FOLDS


class Source:
    """One labelled set as one pack describes it."""

    def __init__(self, options: argparse.Namespace, pack: str, name: str, spoil: bool) -> None:
        self.labelled = sets.load(options, pack, name)
        self.spoilt = _spoilt(options, pack, name) if spoil else None
        self.ages = _ages(options.data / name, self.labelled)
        names = self.labelled.person
        self.person = np.array([zlib.crc32(f"{name} {one}".encode()) for one in names])
        labels = defaultdict(list)
        for label, person in enumerate(self.person.tolist()):
            labels[person].append(label)
        self.labels = {person: np.array(own) for person, own in labels.items()}

    def leave_out(self, fold: int) -> None:
        self.labels = {one: own for one, own in self.labels.items() if fold_of(one) != fold}

    def draw(
        self,
        rng: np.random.Generator,
        people: int,
        *,
        having: tuple[int, float] = (1, np.inf),
        photos: tuple[int, int] | None = None,
        first: int | None = None,
        spoilt: float = 0,
        born_within: int | None = None,
    ) -> Drawn:
        """Random people who have so many photos, with all, the `first` or a number in `photos`.

        The share `spoilt` of their faces is small or blurred. With `born_within` years of each
        other, the photos are dated by a random birth year and the age; in sets with no ages, at
        random over some of those years.
        """
        fitting = [own for own in self.labels.values() if having[0] <= len(own) <= having[1]]
        chosen = [fitting[one][:first] for one in rng.permutation(len(fitting))[:people]]
        if photos:
            counts = rng.integers(photos[0], photos[1] + 1, len(chosen))
            chosen = [rng.permutation(own)[:n] for own, n in zip(chosen, counts, strict=True)]
        labels = np.sort(np.concatenate(chosen))
        missed, labels = labels[~self.labelled.found[labels]], labels[self.labelled.found[labels]]

        every, rows = self.labelled.faces, self.labelled.row[labels]
        others = np.setdiff1d(np.flatnonzero(np.isin(every.photo, every.photo[rows])), rows)
        faces = every.take(np.r_[rows, others])
        photo = np.unique(faces.photo, return_inverse=True)[1]
        taken = np.full(len(faces), np.nan, np.float32)
        if born_within is not None:
            taken[photo[: len(labels)]] = self._dates(labels, born_within, rng)
        if self.spoilt and spoilt:
            twin = self.spoilt.row[labels]
            some = np.flatnonzero((rng.random(len(labels)) < spoilt) & (twin >= 0))
            for column in ("descriptors", "quality", "score"):
                getattr(faces, column)[some] = getattr(self.spoilt.faces, column)[twin[some]]
        truth = np.r_[self.person[labels], np.full(len(others), BYSTANDER)]
        faces = replace(faces, photo=photo, taken=taken[photo])
        return Drawn(faces, self.labelled.match_distance, truth, self.person[missed])

    def whole(self, rng: np.random.Generator, born_within: int | None = None) -> Drawn:
        return self.draw(rng, len(self.labels), born_within=born_within)

    def _dates(self, labels: np.ndarray, years: int, rng: np.random.Generator) -> np.ndarray:
        if self.ages is None:
            return 2000 + years * rng.random() * rng.random(len(labels))
        person = np.unique(self.person[labels], return_inverse=True)[1]
        born = 1950 - rng.integers(years + 1, size=person.max() + 1)
        return born[person] + self.ages[labels] + rng.integers(2) * rng.random(len(labels))


def together(*libraries: Drawn) -> Drawn:
    return reduce(Drawn.__add__, libraries)


def _ages(folder: Path, labelled: LabelledFaces) -> np.ndarray | None:
    """They make dates for tests, and are never a feature."""
    if not (table := folder / "labels.csv").exists():
        return None
    with table.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if "age" in row]
    age = {(folder / row["path"]).resolve(): int(row["age"]) for row in rows}
    return np.array([age[path.resolve()] for path in labelled.paths]) if age else None


def _spoilt(options: argparse.Namespace, pack: str, name: str) -> LabelledFaces:
    """The same labels in the same order, with every portrait shrunk or blurred."""
    folder = options.libraries / f"poor-{name}"
    if not (folder / "labels.csv").exists():
        paste(read_labels(options.data / name), folder, 1, np.random.default_rng(0))
    return sets.load(options, pack, folder.name, folder)
