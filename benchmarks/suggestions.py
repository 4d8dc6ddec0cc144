"""How many answers to "Same person?" mend a grouping, simulated from labels."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import labelled as sets
from benchmarks.timing import print_markdown
from facefold import Library
from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.grouping import NOBODY, group_faces

MARKS = (0.85, 0.90, 0.95)
MOST_ANSWERS = 3000

Session = Iterator[np.ndarray | None]
"""Each face's person at the start, and after each answer; None after a no."""


def truth_of_faces(labelled: LabelledFaces) -> np.ndarray:
    """A face without a label is someone else than any other."""
    truth = -1 - np.arange(len(labelled.faces))
    person = np.unique(labelled.person, return_inverse=True)[1]
    truth[labelled.row[labelled.found]] = person[labelled.found]
    return truth


def through_library(scanned: Path, labelled: LabelledFaces, regroup_every: int) -> Session:
    truth = truth_of_faces(labelled)
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(shutil.copytree(scanned, Path(folder, "library"))) as library,
    ):
        library.group(full=True)
        ids, stored = library.descriptors()
        order = np.argsort(stored.key)
        rows = order[np.searchsorted(stored.key, labelled.faces.key, sorter=order)]
        who = dict(zip(ids[rows].tolist(), truth.tolist(), strict=True))
        yield stored.person[rows]
        for answers in range(1, MOST_ANSWERS + 1):
            if not (questions := library.suggestions(limit=1)):
                return
            pair = questions[0].face, questions[0].other_face
            same = who[pair[0]] == who[pair[1]]
            library.answer(*pair, same)
            if regroup := answers % regroup_every == 0:
                library.group(full=True)
            yield library.descriptors()[1].person[rows] if same or regroup else None


def by_distance(labelled: LabelledFaces, between: str) -> Session:
    """The plain rankings: pairs in order of the distance between their faces or their means."""
    grouping = group_faces(labelled.faces, labelled.match_distance)
    person, descriptors = grouping.person, labelled.faces.descriptors
    groups = [np.flatnonzero(person == one) for one in np.unique(person[person != NOBODY])]
    parties = [*groups, *np.flatnonzero(person == NOBODY)[:, None]]
    if between == "means":
        means = np.array([descriptors[rows].mean(axis=0) for rows in parties])
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        nearness = means @ means[: len(groups)].T
    else:
        to_groups = np.array([(descriptors @ descriptors[rows].T).max(axis=1) for rows in groups])
        nearness = np.array([to_groups[:, rows].max(axis=1) for rows in parties])
    covers = np.array([rows[grouping.centrality[rows].argmax()] for rows in parties])
    b, a = np.tril_indices(len(parties), -1, len(groups))
    order = np.argsort(-nearness[b, a])
    pairs = zip(covers[a[order]], covers[b[order]], strict=True)
    return answering(pairs, person, truth_of_faces(labelled))


def answering(pairs: Iterable[tuple[int, int]], start: np.ndarray, truth: np.ndarray) -> Session:
    """As the library does, this skips questions that earlier answers have settled."""
    person = start.copy()
    yield person
    for a, b in pairs:
        if person[a] == person[b] or start[b] == NOBODY != person[b]:
            continue
        if same := truth[a] == truth[b]:
            person[b if person[b] == NOBODY else person == person[b]] = person[a]
        yield person if same else None


def milestones(labelled: LabelledFaces, session: Session) -> list[str]:
    reached: dict[float, str] = {}
    scores = []
    for answers, person in zip(range(MOST_ANSWERS + 1), session, strict=False):
        if person is not None:
            scores.append(sets.score(labelled, person).bcubed.f)
            reached = {mark: f"{answers:,}" for mark in MARKS if scores[-1] >= mark} | reached
        if MARKS[-1] in reached:
            break
    never = f"{scores[-1]:.3f} after {answers:,}"
    return [f"{scores[0]:.3f}", *(reached.get(mark, never) for mark in MARKS)]


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=["fgnet", "cfp"])
    options = parser.parse_args()

    def rows():
        for name, pack in product(options.sets, options.packs):
            labelled = sets.load(options, pack, name)
            scanned = sets.library_folder(options, pack, name)
            sessions = {
                "facefold": partial(through_library, scanned, labelled, MOST_ANSWERS + 1),
                "facefold, regrouped every 50": partial(through_library, scanned, labelled, 50),
                "nearest means first": partial(by_distance, labelled, "means"),
                "nearest faces first": partial(by_distance, labelled, "faces"),
            }
            for ranking, session in sessions.items():
                yield [name, Path(pack).name, ranking, *milestones(labelled, session())]

    marks = (f"Answers to F {mark:.2f}" for mark in MARKS)
    print_markdown(["Set", "Pack", "Ranking", "F at first", *marks], rows())


if __name__ == "__main__":
    main()
