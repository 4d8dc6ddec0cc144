"""Scoring a pack and the grouping on labelled photos, apart from anyone's own library."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from facefold.datafiles.hints import NO_HINTS, Hints
from facefold.files import located
from facefold.library.library import Library, PathLike
from facefold.people.evaluation.labels import Label, read_labels
from facefold.people.evaluation.matching import LabelledFaces, match_labels
from facefold.people.evaluation.report import Evaluation, evaluate_faces
from facefold.people.grouping import FaceSet
from facefold.records import Box, Device, GroupSettings, Notify, Progress, quiet


def evaluate(
    labelled: PathLike,
    how: GroupSettings | None = None,
    *,
    model: PathLike | None = None,
    keep: PathLike | None = None,
    hints: Hints = NO_HINTS,
    device: Device = "auto",
    workers: int | None = None,
    progress: Progress = quiet,
    notify: Notify = quiet,
) -> Evaluation:
    """Score grouping and recognition on a folder per person or a labels.csv.

    The photos are scanned into a temporary library, or into the library `keep` for the next run.
    """
    labels = read_labels(located(labelled), hints, notify)
    with (
        nullcontext(keep) if keep else TemporaryDirectory(prefix="facefold-evaluate-") as folder,
        Library(folder, model=model, device=device, progress=progress, notify=notify) as library,
    ):
        faces = labelled_faces(library, labels, workers=workers)
    progress("Grouping faces", 0, None)
    return evaluate_faces(faces, how or GroupSettings())


def labelled_faces(
    library: Library, labels: Sequence[Label], *, workers: int | None = None
) -> LabelledFaces:
    """Scan the labelled photos. Their faces come without the library's groups and decisions,
    since names from face tags would give the answer away."""
    labels = [label._replace(path=located(label.path)) for label in labels]
    paths = {label.path for label in labels}
    for skipped in library.scan(paths, workers=workers, recognize=False).skipped:
        library.notify(f"could not read {skipped.path}: {skipped.reason}")
    ids, stored = library.descriptors()
    stored_row = {face: row for row, face in enumerate(ids.tolist())}
    listed = [f for f in library.faces(every_path=True) if f.path in paths and f.id in stored_row]
    row_of = {face: row for row, face in enumerate(dict.fromkeys(face.id for face in listed))}
    boxes_in: dict[Path, dict[int, Box]] = defaultdict(dict)
    for face in sorted(listed, key=lambda face: face.box):
        assert face.path is not None
        boxes_in[face.path][row_of[face.id]] = face.box

    some = stored.take(np.array([stored_row[face] for face in row_of], np.int64))
    fresh = FaceSet.of(some.descriptors, some.quality, some.photo, some.taken)
    faces = replace(fresh, descriptors=some.descriptors, key=some.key, score=some.score)
    pack = library.status().pack
    assert pack is not None
    return match_labels(labels, faces, boxes_in, pack.match_distance)
