"""Which photos are worth comparing with the new ones. The cost grows as n log n."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facefold.catalog import paths, sketches
from facefold.catalog.database import Database
from facefold.photos.edits import original_of
from facefold.records import PackInUse

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Pairs = dict[tuple[int, int], float]
"""Two photos, the lesser id first, with how alike they seem: 1 at most."""

_ALIKE_OUTLINES = 0.92
_SAME_FACE, _SAME_FACE_IF_GONE = 0.12, 0.5
"""As shares of the pack's `match_distance`. A crop hardly changes a descriptor."""
_NEAREST = 4
_BLIND_PAIRS = 60

_EXACT_PRODUCTS = 2**25
_SORTS, _KEY_BITS, _WINDOW = 16, 32, 4


def candidates(
    db: Database, pack: PackInUse, new: Mapping[int, int | None], gone: Collection[int]
) -> Pairs:
    """`new` maps each photo to the one that its file held before. `gone` have just lost a file."""
    places = paths.first_paths(db, new)
    pairs: Pairs = {}
    for one, other, likeness in (
        *((photo, before, 0.0) for photo, before in new.items() if before),
        *_by_name(db, places),
        *_with_no_descriptors(db, places, gone),
        *_by_faces(db, pack, list(new), list(gone)),
        *_by_outline(db, list(new)),
    ):
        if one != other:
            key = min(one, other), max(one, other)
            pairs[key] = max(likeness, pairs.get(key, 0))
    return pairs


_Found = Iterator[tuple[int, int, float]]


def _by_name(db: Database, places: Mapping[int, Path]) -> _Found:
    for photo, path in places.items():
        if original := original_of(path):
            yield from ((photo, other, 0.0) for other in paths.photos_with_stem(db, original))


def _with_no_descriptors(db: Database, places: Mapping[int, Path], gone: Collection[int]) -> _Found:
    """Nothing leads from a crop to a photo whose faces were all drawn or forgotten."""
    blind = paths.first_paths(db, sketches.undescribed(db, gone))
    if len(blind) * len(places) <= _BLIND_PAIRS:
        yield from ((one, other, 0.0) for one, other in product(places, blind))
        return
    by_name = {path.name: photo for photo, path in blind.items()}
    yield from ((p, by_name[path.name], 0.0) for p, path in places.items() if path.name in by_name)


def _by_outline(db: Database, new: list[int]) -> _Found:
    rows = sketches.outlines(db)
    photo = np.array([photo for photo, _ in rows])
    outlines = np.frombuffer(b"".join(outline for _, outline in rows), "u1").reshape(len(rows), -1)
    vectors = outlines - outlines.mean(1, np.float32, keepdims=True)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    asked, found, likeness = near_pairs(vectors, np.isin(photo, new), _ALIKE_OUTLINES, _NEAREST)
    yield from zip(photo[asked].tolist(), photo[found].tolist(), likeness.tolist(), strict=True)


def _by_faces(db: Database, pack: PackInUse, new: list[int], gone: list[int]) -> _Found:
    photo, shape, vectors = sketches.descriptors(db, pack.fingerprint)
    is_new, is_gone = np.isin(photo, new), np.isin(photo, gone)
    asked, found, _ = near_pairs(vectors, is_new, 1 - _SAME_FACE * pack.match_distance, 2)
    # A crop has fewer pixels. Shots of one camera, of which a library has many, have as many.
    resized = shape[asked] != shape[found]
    pairs = set(zip(photo[asked[resized]].tolist(), photo[found[resized]].tolist(), strict=True))
    if is_gone.any():
        either = is_new | is_gone
        photo, vectors, is_gone = photo[either], vectors[either], is_gone[either]
        least = 1 - _SAME_FACE_IF_GONE * pack.match_distance
        asked, found, likeness = near_pairs(vectors, ~is_gone, least, 1, among=is_gone)
        # Each photo that went is compared with one that came: the likest.
        best = np.argsort(likeness)
        successors = zip(photo[found[best]].tolist(), photo[asked[best]].tolist(), strict=True)
        pairs |= set(dict(successors).items())
    yield from ((one, other, 0.0) for one, other in pairs)


def near_pairs(
    vectors: Floats,
    asked: NDArray[np.bool_],
    least: float,
    most: int,
    among: NDArray[np.bool_] | None = None,
) -> tuple[Ints, Ints, Floats]:
    """For each asked row of unit length, up to `most` others whose product with it is `least`.

    Returns the asked rows, the others and the products. Few rows are compared with all.
    """
    among = np.ones(len(vectors), bool) if among is None else among
    is_few = asked.sum() * len(vectors) <= _EXACT_PRODUCTS
    found = _exactly(vectors, asked, among, most) if is_few else _by_sorting(vectors, least)
    rows, others, products = (np.concatenate(column) for column in zip(_NONE, *found, strict=True))
    wanted = asked[rows] & among[others] & (products >= least)
    rows, others, products = rows[wanted], others[wanted], products[wanted]
    distinct = np.unique(rows * len(vectors) + others, return_index=True)[1]
    order = distinct[np.lexsort((-products[distinct], rows[distinct]))]
    place = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    order = order[place < most]
    return rows[order], others[order], products[order]


_Triples = Iterator[tuple[Ints, Ints, Floats]]
_NONE = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32)


def _exactly(
    vectors: Floats, asked: NDArray[np.bool_], among: NDArray[np.bool_], most: int
) -> _Triples:
    everyone = np.flatnonzero(asked)
    for start in range(0, len(everyone), 256):
        rows = everyone[start : start + 256]
        products, each = vectors[rows] @ vectors.T, np.arange(len(rows))
        products[each, rows] = -1
        products[:, ~among] = -1
        for _ in range(most):
            best = products.argmax(1)
            yield rows, best, products[each, best]
            products[each, best] = -1


def _by_sorting(vectors: Floats, least: float) -> _Triples:
    """Sorted by their sides of random planes, vectors that are nearly equal become neighbours.

    This is Charikar's search. A burst of any length costs what other photos do.
    """
    random, middle = np.random.default_rng(0), vectors.mean(0)
    for _ in range(_SORTS):
        planes = random.standard_normal((vectors.shape[1], _KEY_BITS), np.float32)
        sides = np.packbits(vectors @ planes > middle @ planes, axis=1)
        order = np.argsort(sides.view(">u4").ravel().astype("u4"), kind="stable")
        in_order = vectors[order]
        for gap in range(1, _WINDOW + 1):
            products = np.einsum("ij,ij->i", in_order[:-gap], in_order[gap:])
            near = np.flatnonzero(products >= least)
            yield order[near], order[near + gap], products[near]
            yield order[near + gap], order[near], products[near]
