"""Naming faces from outside a library: they are placed among its people, as new photos would be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facefold.graph import nearest
from facefold.people.arrays import mean_rows, numbered, pair_products
from facefold.people.faces import NOBODY, FaceSet, Floats, Ints
from facefold.people.grouping.placing import place


class Named(NamedTuple):
    person: Ints
    """One of the known, or -1 for anyone else."""
    distance: Floats
    """To that person's mean; for anyone else to the nearest, or infinite if nobody is known."""
    nearest: Ints
    """The known person with the nearest mean, however far."""


def recognize(queries: FaceSet, library: FaceSet, known: Ints, match_distance: float) -> Named:
    """Who each query is, among the `known` persons of the library.

    Everyone else in it competes for each face, as an unnamed sibling should. The queries also
    help each other: a face that is clearly someone's can bring in one that is only like that face.
    """
    rows = np.flatnonzero(np.isin(library.person, known))
    if not len(queries) or not len(rows):
        nobody = np.full(len(queries), NOBODY)
        return Named(nobody, np.full(len(queries), np.inf, np.float32), nobody)
    faces = library.followed_by(queries)
    faces = replace(faces, photo=numbered(faces.photo))
    asked = np.arange(len(library), len(faces))
    person = place(faces, faces.person, asked, match_distance).person[asked]
    person[~np.isin(person, known)] = NOBODY

    persons, label = np.unique(library.person[rows], return_inverse=True)
    means = _unit(mean_rows(library.descriptors, rows, label, np.ones(len(rows), np.float32)))
    closest = nearest(means, 1, queries=queries.descriptors)[0][:, 0]
    which = np.where(person == NOBODY, closest, np.searchsorted(persons, person))
    products = pair_products(queries.descriptors, np.arange(len(queries)), which, means)
    return Named(person, (1 - products).clip(min=0), persons[closest])


def distances_to_person(faces: Floats, exemplars: Floats) -> Floats:
    """Cosine distances to the exemplars' mean, for choosing among faces when one must be theirs."""
    distances: Floats = 1 - faces @ _unit(exemplars.mean(axis=0, keepdims=True))[0]
    return distances


def _unit(vectors: Floats) -> Floats:
    vectors = np.where(vectors.any(axis=1, keepdims=True), vectors, np.float32(1))
    units: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units
