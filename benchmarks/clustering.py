"""Both clusterers with no settings beside scikit-learn's HDBSCAN with none: adjusted Rand indices.

HDBSCAN calls some points noise. It is scored with those as one cluster and with each as its own,
and the better score counts.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy import sparse
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from benchmarks.point_sets import DESIGN, HELD_OUT
from benchmarks.timing import print_markdown
from facefold.estimators import ChineseWhispers, Felzenszwalb

HEADER = ("Points", "Numbers", "Classes", "Whispers", "Felzenszwalb", "HDBSCAN")


def scores(points, truth) -> list[float]:
    ours = [kind().fit_predict(points) for kind in (ChineseWhispers, Felzenszwalb)]
    # HDBSCAN at its defaults can refuse a sparse array.
    theirs = HDBSCAN(copy=True).fit_predict(points.toarray() if sparse.issparse(points) else points)
    apart = np.where(theirs < 0, -1 - np.arange(len(theirs)), theirs)
    found = [adjusted_rand_score(truth, labels) for labels in (*ours, theirs, apart)]
    return [*found[:2], max(found[2:])]


def rows(sets: Mapping[str, Callable]) -> Iterator[list[str]]:
    table = []
    for name, make in sets.items():
        points, truth = make()
        table.append(scores(points, truth))
        sizes = (f"{size:,}" for size in (*points.shape, len(set(truth))))
        yield [name, *sizes, *(f"{score:.2f}" for score in table[-1])]
    yield ["Mean", "", "", "", *(f"{score:.2f}" for score in np.mean(table, axis=0))]


if __name__ == "__main__":
    for title, sets in (("Used in the design", DESIGN), ("Held out", HELD_OUT)):
        print_markdown((title, *HEADER), rows(sets))
        print()
