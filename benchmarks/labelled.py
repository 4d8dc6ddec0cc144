"""The labelled sets as descriptors, scanned once into libraries that later runs reuse."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import DATA, TEST_PACK
from facefold import Library
from facefold.library.evaluating import labelled_faces
from facefold.people.evaluation import Scores, score_groups
from facefold.people.evaluation.labels import read_labels
from facefold.people.evaluation.matching import LabelledFaces

PACKS = [str(TEST_PACK), "dlib"]


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--packs", nargs="+", default=PACKS)
    options.add_argument("--data", type=Path, default=DATA, help="the folder of labelled sets")
    options.add_argument(
        "--libraries",
        type=Path,
        default=Path(tempfile.gettempdir(), "facefold-labelled"),
        help="where scans are kept; delete it after a change to detection or quality",
    )
    return options


def library_folder(options: argparse.Namespace, pack: str, name: str) -> Path:
    return options.libraries / f"{Path(pack).name}-{name}"


def load(
    options: argparse.Namespace, pack: str, name: str, folder: Path | None = None
) -> LabelledFaces:
    with Library(library_folder(options, pack, name), model=pack) as library:
        return labelled_faces(library, read_labels(folder or options.data / name))


def score(labelled: LabelledFaces, groups: np.ndarray) -> Scores:
    """`groups` has an entry for every face, labelled or not."""
    return score_groups(labelled.person, labelled.per_label(groups), found=labelled.found)


def with_labels(labelled: LabelledFaces, chosen: np.ndarray) -> LabelledFaces:
    """The photos of some labels, bystanders and all."""
    faces, row = labelled.faces, labelled.row[chosen]
    rows = np.flatnonzero(np.isin(faces.photo, faces.photo[row[row >= 0]]))
    return replace(
        labelled,
        faces=faces.take(rows),
        person=labelled.person[chosen],
        row=np.where(row >= 0, np.searchsorted(rows, row), row),
        paths=[labelled.paths[label] for label in chosen],
    )


def draw_people(
    labelled: LabelledFaces, count: int, least_photos: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """The labels of random people, each person's in random order."""
    names, photos = np.unique(labelled.person, return_counts=True)
    drawn = rng.choice(names[photos >= least_photos], count, replace=False)
    return [rng.permutation(np.flatnonzero(labelled.person == name)) for name in drawn]
