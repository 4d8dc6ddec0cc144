"""People ranked by PageRank over who appears with whom."""

from facefold.catalog import people, settings
from facefold.catalog.database import Database


def scores(db: Database, around: int | None = None) -> dict[int, float]:
    """A walk steps from a person to someone in one of their photos, themselves included.

    It restarts at `around`, or else at anyone, in proportion to their photos. So the often
    photographed rank high, and so do those who are photographed with them.
    """
    import numpy as np
    from scipy import sparse

    from facefold.graph import pagerank

    ids, photos = np.array(people.photo_counts(db), np.int64).reshape(-1, 2).T
    if not len(ids):
        return {}
    shared = np.array(people.shared_photos(db), np.int64).reshape(-1, 3)
    shared = shared[np.isin(shared[:, :2], ids).all(axis=1)]
    ends = np.searchsorted(ids, shared[:, :2]).T
    together = sparse.coo_array((shared[:, 2].astype(float), tuple(ends)), (len(ids), len(ids)))
    adjacency = together + sparse.diags_array(photos.astype(float))
    restart = photos if around is None else ids == around
    if not restart.any():
        return {}
    ranking = pagerank(adjacency, personalization=restart.astype(float), sources="rows")
    return dict(zip(ids.tolist(), ranking.scores.tolist(), strict=True))


def refresh(db: Database) -> None:
    if settings.get(db, "rerank"):
        with db.writing():
            people.store_ranks(db, scores(db).items())
            settings.put(db, "rerank", False)
