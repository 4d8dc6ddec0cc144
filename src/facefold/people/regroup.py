"""Between the catalog and the grouping: load the faces, group them, write back what changed."""

from dataclasses import asdict, replace

import numpy as np

from facefold.catalog import decisions, groups, journal, people, settings
from facefold.catalog.database import Database
from facefold.catalog.people import Placement
from facefold.people import ranks, when_to_group
from facefold.people.faces import NOBODY, Calibration, FaceSet, Grouping, Ints, Suggestions
from facefold.people.grouping import group_faces
from facefold.photos.dates import as_years
from facefold.records import GroupReport, GroupSettings, Notify, PackInUse, Progress


def calibration(db: Database) -> Calibration | None:
    stored = settings.calibration(db)
    return Calibration(**stored) if stored else None


def births(db: Database) -> dict[int, float]:
    """The earliest moment of each birth date, on the scale of `FaceSet.taken`."""
    born = decisions.births(db)
    return dict(zip(born, as_years(list(born.values())).tolist(), strict=True))


def face_set(db: Database, pack: PackInUse) -> tuple[Ints, FaceSet]:
    """The ids of the faces that grouping works on, and those faces."""
    with db.reading():
        facts, descriptors = groups.described(db, pack.fingerprint)
        rejections = np.array(decisions.rejections(db), np.int64).reshape(-1, 2)
        next_id, born = people.next_person(db), births(db)
    ids = facts.pop("id")
    rejections = rejections[np.isin(rejections[:, 0], ids)]
    rejections[:, 0] = np.searchsorted(ids, rejections[:, 0])
    return ids, FaceSet(descriptors, **facts, rejections=rejections, next_id=next_id, births=born)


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
        people.settle(db)
        step, revision = journal.latest_step(db), settings.get(db, "revision")
        full = full or when_to_group.needs_full(db, how)
        corrected = when_to_group.was_corrected(db)
    ids, faces = face_set(db, pack)
    full = full or when_to_group.has_outgrown(db, len(ids), int(faces.fresh.sum()))

    if full:
        from facefold.graph import announce_compiling  # Numba, which a few new faces do without.

        with announce_compiling(notify):
            grouping = group_faces(_without_unfounded_names(db, faces), pack.match_distance, how)
    else:
        grouping = group_faces(
            faces, pack.match_distance, how, calibration=calibration(db), corrected=corrected
        )

    with db.writing():
        # The review page may have decided things meanwhile. Those win, and cost a regrouping.
        overtaken = settings.get(db, "revision") != revision
        _store(db, ids, faces, grouping, overtaken)
        _store_suggestions(db, ids, grouping.suggestions, replace=full)
        settings.put(db, "grouped_up_to", settings.GroupedUpTo(step, overtaken))
        settings.put(db, "rematch", True)
        if full:
            counts = tuple(map(int, grouping.cluster_counts))
            report = GroupReport(how, grouping.calibration.cutoff, len(ids), counts)
            settings.put(db, "grouping", asdict(report))
            settings.put(db, "calibration", asdict(grouping.calibration))
            ranks.refresh(db)


def _without_unfounded_names(db: Database, faces: FaceSet) -> FaceSet:
    """A group inherits an id by overlap, but a name only through a face that the user confirmed."""
    named = [identity.person for identity in decisions.identities(db) if identity.name]
    unfounded = np.setdiff1d(named, faces.person[faces.pinned])
    return replace(faces, person=np.where(np.isin(faces.person, unfounded), NOBODY, faces.person))


def _store(db: Database, ids: Ints, faces: FaceSet, grouping: Grouping, overtaken: bool) -> None:
    person = grouping.person.copy()
    person[person >= faces.next_id] += people.next_person(db) - faces.next_id
    # Faces in no group are listed best first, like anyone's.
    centrality = np.where(person == NOBODY, faces.quality, grouping.centrality)
    moved = person != faces.person
    shifted = ~moved & ~np.isclose(centrality, faces.centrality)
    persons = [None if someone == NOBODY else someone for someone in person[moved].tolist()]
    moves = list(map(Placement, ids[moved].tolist(), persons, centrality[moved].tolist()))
    if overtaken:
        people.settle(db)
        pinned = groups.pinned_among(db, (move.face for move in moves))
        rejected = set(decisions.rejections(db))
        moves = [move for move in moves if move.face not in pinned and move[:2] not in rejected]
    people.place(db, moves)
    groups.store_centralities(db, ids[shifted].tolist(), centrality[shifted].tolist())
    groups.clear_fresh(db)


def _store_suggestions(db: Database, ids: Ints, found: Suggestions, *, replace: bool) -> None:
    columns = (ids[found.row_a], ids[found.row_b], found.distance, found.gain)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    groups.store_suggestions(db, rows, replace=replace)
