"""Enrol 20 LFW people from half of their photos, then ask about the rest and 500 strangers."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import labelled as sets
from benchmarks.timing import print_markdown
from facefold import Library
from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.recognition import recognize

PEOPLE = 20
STRANGERS = 500
CENTRE = 125
"""LFW's photos are 250 px square, with the labelled face in the middle."""


class Draw(NamedTuple):
    examples: np.ndarray
    tested: np.ndarray
    strangers: np.ndarray


Naming = Callable[[LabelledFaces, np.ndarray, np.ndarray], np.ndarray]
"""From the labels to enrol and those to ask about, to a name or "" for each of the latter."""


def draw(labelled: LabelledFaces, least_photos: int, examples: int | None, seed: int) -> Draw:
    """`examples` per person, or else half of their photos. No stranger comes twice."""
    rng = np.random.default_rng(seed)
    people = sets.draw_people(labelled, PEOPLE, least_photos, rng)
    parts = [np.split(own, [examples or (len(own) + 1) // 2]) for own in people]
    one_each = np.unique(labelled.person, return_index=True)[1]
    others = np.setdiff1d(one_each, np.concatenate(people))
    enrolled, tested = map(np.concatenate, zip(*parts, strict=True))
    return Draw(enrolled, tested, rng.choice(others, STRANGERS, replace=False))


def by_descriptors(labelled: LabelledFaces, examples: np.ndarray, asked: np.ndarray) -> np.ndarray:
    album = sets.with_labels(labelled, examples[labelled.found[examples]])
    names, owners = np.unique(album.person, return_inverse=True)
    person = album.faces.person.copy()
    person[album.row] = owners
    library = replace(album.faces, person=person, pinned=person >= 0)
    found = labelled.found[asked]
    queries = labelled.faces.take(labelled.row[asked[found]])
    named = np.full(len(asked), -1)
    named[found] = recognize(queries, library, owners, labelled.match_distance).person
    return np.where(named >= 0, names[named], "")


def by_library(
    pack: str, labelled: LabelledFaces, examples: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """From the files, as a user would: nothing says which face of an example photo is meant."""
    with tempfile.TemporaryDirectory() as folder, Library(folder, model=pack) as library:
        library.scan([labelled.paths[label] for label in examples])
        for name in np.unique(labelled.person[examples]).tolist():
            own = examples[labelled.person[examples] == name]
            library.enroll(name, [labelled.paths[label] for label in own], checked=True)
        matches = library.who([labelled.paths[label] for label in asked]).matches
    names = {
        match.path: match.name
        for match in matches
        if match.name
        and 0 <= CENTRE - match.box.left <= match.box.width
        and 0 <= CENTRE - match.box.top <= match.box.height
    }
    return np.array([names.get(labelled.paths[label], "") for label in asked])


def measure(labelled: LabelledFaces, naming: Naming, draws: list[Draw]) -> list[object]:
    right, wrong, named = [], [], []
    for examples, tested, strangers in draws:
        names = naming(labelled, examples, np.r_[tested, strangers])
        known, others = np.split(names, [len(tested)])
        right.append(known == labelled.person[tested])
        wrong.append(~right[-1] & (known != ""))
        named.append(others != "")
    met = sum(r.mean() >= 0.99 and n.mean() <= 0.005 for r, n in zip(right, named, strict=True))
    rates = (f"{np.concatenate(flags).mean():.2%}" for flags in (right, wrong, named))
    return [*rates, f"{met} of {len(draws)}"]


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--draws", type=int, default=50, help="on stored descriptors")
    parser.add_argument("--library-draws", type=int, default=3, help="through enroll and who")
    options = parser.parse_args()

    def rows():
        for pack in options.packs:
            labelled = sets.load(options, pack, "lfw")
            through_library = partial(by_library, pack)
            for title, naming, least, examples, count in (
                (
                    "half of 10 or more, from files",
                    through_library,
                    10,
                    None,
                    options.library_draws,
                ),
                ("half of 10 or more", by_descriptors, 10, None, options.draws),
                ("half of 4 or more", by_descriptors, 4, None, options.draws),
                ("one", by_descriptors, 4, 1, options.draws),
            ):
                if draws := [draw(labelled, least, examples, seed) for seed in range(count)]:
                    yield [Path(pack).name, title, *measure(labelled, naming, draws)]

    header = ["Named rightly", "Named wrongly", "Strangers named", "Draws at 99% and 0.5%"]
    print_markdown(["Pack", "Example photos", *header], rows())


if __name__ == "__main__":
    main()
