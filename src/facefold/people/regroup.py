"""Between the catalog and the grouping: load the faces, group them, write back what changed."""

from dataclasses import asdict, replace

import numpy as np

from facefold.catalog import decided, groups, journal, settings, tally
from facefold.catalog.database import Database
from facefold.catalog.tally import Placement
from facefold.people import ranks
from facefold.people.grouping import NOBODY, Calibration, FaceSet, Grouping, group_faces
from facefold.people.grouping.faces import Ints
from facefold.people.suggestions import Suggestions, suggest
from facefold.records import GroupSettings, Notify, PackInUse, Progress

GROWTH = 0.1
"""Once a library has grown by this share since its last full grouping, it gets another."""


def calibration(db: Database) -> Calibration | None:
    last = settings.get(db, "grouping")
    return Calibration(**last["calibration"]) if last else None


def face_set(db: Database, pack: PackInUse) -> tuple[Ints, FaceSet]:
    """The ids of the faces that grouping works on, and those faces."""
    with db.reading():
        facts, descriptors = groups.described(db, pack.fingerprint)
        rejections = np.array(decided.rejections(db), np.int64).reshape(-1, 2)
        next_id = tally.next_person(db)
    ids = facts.pop("id")
    rejections = rejections[np.isin(rejections[:, 0], ids)]
    rejections[:, 0] = np.searchsorted(ids, rejections[:, 0])
    return ids, FaceSet(descriptors, **facts, rejections=rejections, next_id=next_id)


def regroup(
    db: Database,
    pack: PackInUse,
    how: GroupSettings,
    *,
    full: bool,
    progress: Progress,
    notify: Notify,
) -> None:
    progress("Grouping faces", 0, None)
    with db.writing():
        journal.settle(db)
        revision = settings.get(db, "revision")
        last = settings.get(db, "grouping")
        full = full or settings.get(db, "regroup")
    ids, faces = face_set(db, pack)
    full = full or max(len(ids) - last["faces"], faces.fresh.sum()) > GROWTH * last["faces"]

    if full:
        from facefold.graph import announce_compiling  # Numba, which a few new faces do without.

        with announce_compiling(notify):
            _group(db, pack, how, ids, faces, revision, full=True)
    else:
        _group(db, pack, how, ids, faces, revision, full=False)


def _group(
    db: Database,
    pack: PackInUse,
    how: GroupSettings,
    ids: Ints,
    faces: FaceSet,
    revision: int | None,
    *,
    full: bool,
) -> None:
    if full:
        grouping = group_faces(_without_unfounded_names(db, faces), pack.match_distance, how)
    else:
        grouping = group_faces(faces, pack.match_distance, how, calibration=calibration(db))
    suggestions = suggest(
        replace(faces, person=grouping.person, centrality=grouping.centrality),
        pack.match_distance,
        rows=None if full else np.flatnonzero(faces.fresh),
    )

    with db.writing():
        # The review page may have decided things meanwhile. Those win, and cost a regrouping.
        overtaken = settings.get(db, "revision") != revision
        _store(db, ids, faces, grouping, overtaken)
        _store_suggestions(db, ids, suggestions, replace=full)
        settings.put(db, "regroup", overtaken)
        settings.raise_by_one(db, "groupings")
        if full:
            summary = {
                "settings": asdict(how),
                "calibration": asdict(grouping.calibration),
                "faces": len(ids),
                "cluster_counts": list(map(int, grouping.cluster_counts)),
            }
            settings.put(db, "grouping", summary)
            ranks.refresh(db)


def _without_unfounded_names(db: Database, faces: FaceSet) -> FaceSet:
    """A group inherits an id by overlap, but a name only through a face that the user confirmed."""
    named = [identity.person for identity in decided.identities(db) if identity.name]
    unfounded = np.setdiff1d(named, faces.person[faces.pinned])
    return replace(faces, person=np.where(np.isin(faces.person, unfounded), NOBODY, faces.person))


def _store(db: Database, ids: Ints, faces: FaceSet, grouping: Grouping, overtaken: bool) -> None:
    person = grouping.person.copy()
    person[person >= faces.next_id] += tally.next_person(db) - faces.next_id
    # Faces in no group are listed best first, like anyone's.
    centrality = np.where(person == NOBODY, faces.quality, grouping.centrality)
    moved = person != faces.person
    shifted = ~moved & ~np.isclose(centrality, faces.centrality)
    persons = [None if someone == NOBODY else someone for someone in person[moved].tolist()]
    moves = list(map(Placement, ids[moved].tolist(), persons, centrality[moved].tolist()))
    if overtaken:
        journal.settle(db)
        pinned = groups.pinned_among(db, (move.face for move in moves))
        rejected = set(decided.rejections(db))
        moves = [move for move in moves if move.face not in pinned and move[:2] not in rejected]
    tally.place(db, moves)
    groups.store_centralities(db, ids[shifted].tolist(), centrality[shifted].tolist())
    groups.clear_fresh(db)


def _store_suggestions(db: Database, ids: Ints, found: Suggestions, *, replace: bool) -> None:
    columns = (ids[found.row_a], ids[found.row_b], found.distance, found.gain)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    groups.store_suggestions(db, rows, replace=replace)
