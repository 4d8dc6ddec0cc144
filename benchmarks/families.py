"""Grouping and naming on family albums (fgnet), alone and among adults, and at an event.

With --cross-validate the score is fitted again for each quarter of the people, without them, and
only their faces count. They are still grouped among everyone. That takes about 15 minutes.
"""

import argparse
import pickle
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import labelled as sets
from benchmarks.drawn import BYSTANDER, FOLDS, Drawn, Source, fold_of, together
from benchmarks.fit_score import fitted
from benchmarks.sheets import paste
from benchmarks.timing import print_markdown
from facefold.people import score
from facefold.people.evaluation.halves import answers_by_halves
from facefold.people.evaluation.labels import read_labels
from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.evaluation.metrics import number_groups
from facefold.people.grouping import NOBODY, group_faces

Networks = list[score.Network]
"""One for everybody, or one for each fold."""


def libraries(options: argparse.Namespace, pack: str, albums: int) -> dict[str, list[Drawn]]:
    fgnet, lfw, facescrub = (Source(options, pack, n, False) for n in ("fgnet", "lfw", "facescrub"))
    rng = np.random.default_rng(2027)

    def adults() -> Drawn:
        both = facescrub.whole(rng) + lfw.draw(rng, 100)
        # They take part, and spoil a group that they are in, but get no score of their own.
        truth = np.where(both.truth == BYSTANDER, BYSTANDER, -both.truth - 2)
        return Drawn(both.faces, both.match_distance, truth, both.missed[:0])

    return {
        "all 41 people": [fgnet.whole(rng)],
        "with dates": [fgnet.whole(rng, born_within=50) for _ in range(5)],
        "albums of 4": [fgnet.draw(rng, 4) for _ in range(albums)],
        "albums of 8": [fgnet.draw(rng, 8) for _ in range(albums)],
        "albums of 8, their 5 earliest photos": [
            fgnet.draw(rng, 8, first=5) for _ in range(albums)
        ],
        "among adults": [together(fgnet.whole(rng), adults()) for _ in range(5)],
    }


def bcubed(library: Drawn, networks: Networks) -> tuple[float, float]:
    """F and precision, each face by the network that has not seen its person."""
    labelled = library.truth != BYSTANDER
    truth = np.r_[library.truth[labelled], library.missed]
    person, found = np.unique(truth, return_inverse=True)[1], int(labelled.sum())
    precision, recall = np.zeros(found), np.zeros(len(truth))
    for fold, network in enumerate(networks):
        with mock.patch.object(score, "NETWORK", network):
            grouping = group_faces(library.faces, library.match_distance)
        group = number_groups(grouping.person[labelled])
        _, cell, sizes = np.unique(group * len(truth) + person[:found], False, True, True)
        rows = np.flatnonzero(fold_of(truth[:found]) % len(networks) == fold)
        precision[rows] = (sizes[cell] / np.bincount(group)[group])[rows]
        recall[rows] = (sizes[cell] / np.bincount(person)[person[:found]])[rows]
    p, r = precision[truth[:found] >= 0].mean(), recall[truth >= 0].mean()
    return 2 * p * r / (p + r), p


def halves(source: Source, networks: Networks) -> tuple[float, float]:
    """The shares named rightly and wrongly, each by the network that has not seen its person."""
    named = np.empty(len(source.person), np.int64)
    for fold, network in enumerate(networks):
        with mock.patch.object(score, "NETWORK", network):
            answers = answers_by_halves(source.labelled)
        rows = fold_of(source.person) % len(networks) == fold
        named[rows] = answers.named[rows]
    named, person = named[answers.tested], answers.person[answers.tested]
    return (named == person).mean(), ((named != person) & (named != NOBODY)).mean()


def event(options: argparse.Namespace, pack: str, draw: int) -> LabelledFaces:
    """200 guests in 3 to 8 photos each, and 150 strangers. A third of the portraits is spoilt."""
    if not ((folder := options.libraries / f"event{draw}") / "labels.csv").exists():
        photos, rng = defaultdict(list), np.random.default_rng(draw)
        for label in read_labels(options.data / "lfw"):
            photos[label.person].append(label)
        guests = rng.choice([n for n in sorted(photos) if len(photos[n]) >= 3], 200, replace=False)
        others = rng.choice([n for n in sorted(photos) if len(photos[n]) == 1], 150, replace=False)
        shown = (
            photos[n][i] for n in (*guests, *others) for i in rng.permutation(len(photos[n]))[:8]
        )
        paste(list(shown), folder, 0.35, rng)
    return sets.load(options, pack, folder.name, folder)


def mixed_folders(labelled: LabelledFaces) -> tuple[int, int]:
    """The folders that hold two labelled people or more, and those that hold any."""
    group = labelled.per_label(group_faces(labelled.faces, labelled.match_distance).person)
    pairs = set(zip(group.tolist(), labelled.person.tolist(), strict=True))
    people = np.bincount([folder for folder, _ in pairs if folder != NOBODY])
    return int((people > 1).sum()), int((people > 0).sum())


def measure(
    options: argparse.Namespace, pack: str, networks: Networks
) -> Iterator[tuple[str, str]]:
    for name, drawn in libraries(options, pack, options.albums).items():
        f, precision = np.mean([bcubed(library, networks) for library in drawn], axis=0)
        yield name, f"{f:.3f} at {precision:.3f}"
    right, wrong = halves(Source(options, pack, "fgnet", False), networks)
    yield "half and half: named rightly / wrongly", f"{right:.1%} / {wrong:.1%}"
    events, folders = [event(options, pack, draw) for draw in range(options.events)], []
    for network in networks:
        with mock.patch.object(score, "NETWORK", network):
            folders += map(mixed_folders, events)
    mixed, every = np.sum(folders, axis=0) / len(networks)
    yield "event: folders with two people", f"{mixed:.3g} of {every:.0f}"


def without_fold(options: argparse.Namespace, fold: int) -> score.Network:
    if not (kept := options.libraries / f"score-without-{fold}.pickle").exists():
        both = argparse.Namespace(**vars(options) | {"packs": sets.PACKS})
        kept.write_bytes(pickle.dumps(fitted(both, fold)[0]))
    return pickle.loads(kept.read_bytes())


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--albums", type=int, default=200, help="how many of each size")
    parser.add_argument("--events", type=int, default=3)
    parser.add_argument("--cross-validate", action="store_true")
    options = parser.parse_args()
    networks = [score.NETWORK]
    if options.cross_validate:
        networks = [without_fold(options, fold) for fold in range(FOLDS)]
    columns = {Path(pack).name: dict(measure(options, pack, networks)) for pack in options.packs}
    titles = next(iter(columns.values()))
    rows = ([title, *(column[title] for column in columns.values())] for title in titles)
    print_markdown(["BCubed F at precision", *columns], rows)


if __name__ == "__main__":
    main()
