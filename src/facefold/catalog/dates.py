"""A picture's date: the best that its versions, their files and the user give."""

from collections.abc import Sequence

from facefold.catalog.database import AMONG, Database, Row, listed
from facefold.catalog.decisions import CONFIRMED
from facefold.photos import dates
from facefold.photos.dates import TRUSTED, PhotoDate


def columns(date: PhotoDate | None) -> tuple[str | None, str | None]:
    return (date.period, date.source) if date else (None, None)


def corrected(db: Database, photos: Sequence[int]) -> list[int]:
    return db.column(f"SELECT photo FROM corrections WHERE photo {AMONG}", [listed(photos)])


def corrections(db: Database) -> list[Row]:
    """The hash, width, height and corrected date of each version that a file holds, or last did."""
    return db.rows(
        """SELECT DISTINCT hash, width, height, corrections.date FROM corrections
        LEFT JOIN versions one USING (photo) LEFT JOIN versions kin USING (picture)
        JOIN photos ON id = coalesce(kin.photo, corrections.photo)
        WHERE present OR id = corrections.photo ORDER BY hash"""
    )


def choose(db: Database, versions: Sequence[int]) -> None:
    """`versions` are one picture's, the best first."""
    among = listed(versions)
    rows = db.rows(
        f"""SELECT id, own_date, own_source FROM photos WHERE id {AMONG} AND own_date IS NOT NULL
        UNION ALL SELECT photo, date, date_source FROM files WHERE photo {AMONG} AND date > ''
        UNION ALL SELECT photo, date, 'corrected' FROM corrections WHERE photo {AMONG}""",
        [among] * 3,
    )
    rows.sort(key=lambda row: versions.index(row[0]))
    best = dates.best([PhotoDate.of(period, source) for _, period, source in rows])
    period, source = columns(best)
    was_trusted = db.column(
        f"""SELECT date_source {AMONG} FROM photos
        WHERE id {AMONG} AND (date IS NOT ? OR date_source IS NOT ?)""",
        [listed(TRUSTED), among, period, source],
    )
    if not was_trusted:
        return
    db.run(
        f"UPDATE photos SET taken = ?, date = ?, date_source = ? WHERE id {AMONG}",
        [best and best.last.isoformat(), period, source, among],
    )
    if source in TRUSTED or any(was_trusted):  # That is news to grouping.
        db.run(
            f"""UPDATE faces SET fresh = 1 WHERE photo {AMONG} AND NOT {CONFIRMED}
            AND EXISTS (SELECT 1 FROM descriptors WHERE face = faces.id)""",
            [among],
        )
