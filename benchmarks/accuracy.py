"""Grouping on labelled photos: beside its peers, on small albums, and as photos are added."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from benchmarks import labelled as sets
from benchmarks.accuracy_peers import best_over_cutoffs, peers
from benchmarks.timing import print_markdown
from facefold.graph import WhispersResult
from facefold.people import score
from facefold.people.evaluation.halves import half_and_half
from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.grouping import NOBODY, Grouping, cores, group_faces
from facefold.records import GroupSettings

PARTS = ("ours", "peers", "albums", "stability", "halves")

Cells = Iterator[tuple[str, str]]


def grouped(labelled: LabelledFaces, scale: float = 1, **how: str) -> Grouping:
    return group_faces(labelled.faces, scale * labelled.match_distance, GroupSettings(**how))


def components(graph: sparse.sparray, seed: int) -> WhispersResult:
    labels = connected_components(graph, directed=False)[1]
    return WhispersResult(labels.astype(np.int64), np.empty(0, np.int64), True)


def ours(labelled: LabelledFaces) -> Cells:
    def f(grouping: Grouping) -> str:
        return f"{sets.score(labelled, grouping.person).bcubed.f:.3f}"

    scores = sets.score(labelled, grouped(labelled).person)
    yield "**facefold**", f"**{scores.bcubed.f:.4f}**"
    yield "its precision", f"{scores.bcubed.precision:.3f}"
    yield "its recall", f"{scores.bcubed.recall:.3f}"
    yield "its pairwise F", f"{scores.pairwise.f:.3f}"
    yield "`match_distance` 10% lower", f(grouped(labelled, 0.9))
    yield "`match_distance` 10% higher", f(grouped(labelled, 1.1))
    yield "`--weighting inverse-square`", f(grouped(labelled, weighting="inverse-square"))
    yield "`--method felzenszwalb`", f(grouped(labelled, method="felzenszwalb"))
    with mock.patch.object(score, "SURE", np.inf):
        yield "without Chinese Whispers", f(grouped(labelled))
    with mock.patch.object(cores, "whispers", components):
        yield "connected components in its place", f(grouped(labelled))
    yield "labelled faces not found", str(int((~labelled.found).sum()))


def others(labelled: LabelledFaces) -> Cells:
    def f(groups: np.ndarray) -> float:
        return sets.score(labelled, groups).bcubed.f

    for peer in peers(labelled.faces.descriptors, labelled.match_distance):
        best = max(
            best_over_cutoffs(lambda cutoff, run=run: f(run(cutoff)), labelled.match_distance)
            for run in peer.variants
        )
        default = f(peer.default())
        yield f"{peer.name}, default / best", f"{default:.3f} / {max(default, best):.3f}"


def albums(labelled: LabelledFaces, draws: int) -> Cells:
    """Ten people with 3 to 10 photos each."""
    results = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        people = [own[: rng.integers(3, 11)] for own in sets.draw_people(labelled, 10, 3, rng)]
        album = sets.with_labels(labelled, np.concatenate(people))
        person = grouped(album).person
        groups = album.per_label(person)
        kept = groups != NOBODY
        pairs = set(zip(album.person[kept].tolist(), groups[kept].tolist(), strict=True))
        ten = len(pairs) == len(set(album.person[kept])) == len(set(groups[kept])) == 10
        only = ten and len(set(person) - {NOBODY}) == 10
        results.append((ten, only, only and kept.all()))
    titles = (
        "each of the ten has one group, none mixed",
        "and no group of bystanders",
        "and no photo of the ten left out",
    )
    for title, successes in zip(titles, np.sum(results, axis=0), strict=True):
        yield title, f"{successes} of {draws}"


def stability(labelled: LabelledFaces, draws: int) -> Cells:
    """The least share of old faces that keep their person and its id when 1% more photos come."""
    faces, kept = labelled.faces, defaultdict(list)
    photos = np.unique(faces.photo)
    for seed in range(draws):
        late = np.random.default_rng(seed).choice(photos, round(len(photos) / 101), replace=False)
        fresh = np.isin(faces.photo, late)
        before = group_faces(faces.take(np.flatnonzero(~fresh)), labelled.match_distance)
        person, centrality = faces.person.copy(), faces.centrality.copy()
        person[~fresh], centrality[~fresh] = before.person, before.centrality
        grown = replace(
            faces, person=person, centrality=centrality, fresh=fresh, next_id=int(person.max()) + 1
        )
        for name, calibration in ("`group`", before.calibration), ("`group --full`", None):
            after = group_faces(grown, labelled.match_distance, calibration=calibration)
            kept[name].append((after.person == person)[person != NOBODY].mean())
    for name, shares in kept.items():
        yield name, f"{min(shares):.2%}"


def halves(labelled: LabelledFaces) -> Cells:
    result = half_and_half(labelled)
    yield "the nearest person is right", f"{result.nearest:.1%}"
    yield "named rightly", f"{result.right:.1%}"
    yield "named wrongly", f"{result.wrong:.1%}"


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sets", nargs="+", default=["fgnet", "lfw", "facescrub", "cfp"])
    parser.add_argument("--albums", type=int, default=300, help="how many to draw")
    options = parser.parse_args()
    load = cache(lambda pack, name: sets.load(options, pack, name))
    tables = {
        "ours": ("BCubed F", options.sets, ours),
        "peers": ("BCubed F", options.sets, others),
        "albums": ("Albums", ["lfw"], lambda faces: albums(faces, options.albums)),
        "stability": ("Faces that stay", options.sets, lambda faces: stability(faces, 3)),
        "halves": ("Half and half", ["orl", "facescrub"], halves),
    }
    for part in options.parts:
        title, names, measure = tables[part]
        columns = {
            f"{Path(pack).name}: {name}": dict(measure(load(pack, name)))
            for pack in options.packs
            for name in names
        }
        rows = next(iter(columns.values()))
        print_markdown([title, *columns], ([r, *(c[r] for c in columns.values())] for r in rows))
        print()


if __name__ == "__main__":
    main()
