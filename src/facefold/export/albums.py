"""Albums: the photos that a search finds, in one folder or one zip."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, time
from pathlib import Path

from facefold.catalog import decisions, queries, recipients, remembered, settings
from facefold.catalog.database import Database
from facefold.catalog.remembered import Export, Search, Someone
from facefold.errors import ExportError, InputError
from facefold.export.audience import Audience
from facefold.export.deliveries import references, rendering_for
from facefold.export.report import ExportReport
from facefold.export.run import export_selection
from facefold.photos.dates import PhotoDate
from facefold.records import Photo, Progress


def search_for(
    db: Database,
    people: Iterable[int],
    any_of: Iterable[int],
    without: Iterable[int],
    since: date | None,
    until: date | None,
    best: int | None,
) -> Search:
    groups = [
        [remembered.someone(db, person) for person in sorted(set(group))]
        for group in (people, any_of, without)
    ]
    if not (groups[0] or groups[1]):
        raise InputError("name at least one person to find")
    if best is not None and best < 1:
        raise InputError("`best=...` is a number of photos, 1 or more")
    first, last = (day.isoformat() if day else None for day in (since, until))
    return Search(groups[0], groups[1], groups[2], first, last, best)


def as_they_are_now(found: Iterable[Photo]) -> list[Photo]:
    """A drive may have come or gone since the last scan."""
    return [replace(each, online=bool(each.path and os.path.exists(each.path))) for each in found]


def found_by(db: Database, search: Search) -> list[Photo]:
    """Oldest first."""
    people, _, _, _, any_of = terms = _terms(db, search)
    found = queries.find(db, *terms)
    # Someone who was left out may have been forgotten since. Their photos stay out.
    gone = [each for each in search.without if remembered.who_is_now(db, each) is None]
    barred = recipients.showing(db, (), (face for each in gone for face in each.faces))
    found = [photo for photo in found if photo.hash not in barred]
    if search.best is None or not found:
        return found
    from facefold.export.best import best_of

    selfies = references(db, private=True)
    found = [photo for photo in found if photo.hash not in selfies]
    shots = recipients.shots(db, (photo.id for photo in found), [*people, *any_of])
    pack = settings.pack(db)
    return best_of(found, shots, set(people), search.best, pack.match_distance if pack else 0)


def unjudged_by(db: Database, search: Search) -> int:
    return queries.count_unjudged(db, *_terms(db, search))


def _terms(
    db: Database, search: Search
) -> tuple[list[int], list[int], date | None, date | None, list[int]]:
    people, any_of = _now(db, search.people), _now(db, search.any_of)
    without = list(filter(None, (remembered.who_is_now(db, each) for each in search.without)))
    together = sorted(people, key=lambda person: decisions.size(db, person))
    since, until = (date.fromisoformat(d) if d else None for d in (search.since, search.until))
    return together, without, since, until, any_of


def add_to_album(db: Database, asked: Export, *, dry_run: bool, progress: Progress) -> ExportReport:
    """`asked` has one search. In a folder, it joins the earlier ones, or takes its like's place."""
    [search] = asked.searches
    known = remembered.export_at(db, Path(asked.path), album=True)
    earlier = known.searches if known and not asked.zip else []
    others = [each for each in earlier if _question(each) != _question(search)]
    gave = [photo for each in earlier if each not in others for photo in each.gave]
    album = replace(asked, searches=[*others, replace(search, gave=gave)])
    return _fill(db, album, len(others), search.best is not None, dry_run, progress)


def refresh_album(db: Database, album: Export, progress: Progress) -> ExportReport:
    return _fill(db, album, 0, True, False, progress)


def _fill(
    db: Database, album: Export, first: int, prunes: bool, dry_run: bool, progress: Progress
) -> ExportReport:
    """Run the searches from the `first` on. With `prunes`, what they find no more leaves."""
    others, due = album.searches[:first], album.searches[first:]
    with db.reading():
        results = [found_by(db, search) for search in due]
        found = {photo.id: photo for result in results for photo in result}
        dropped = {photo for search in due for photo in search.gave if prunes} - found.keys()
        dropped -= {photo for search in others for photo in search.gave}
        names = recipients.names(db)
        subjects = (names.get(person, "") for person in recipients.in_every_one(db, found))
        rendering = replace(
            rendering_for(db, album),
            dates={p.hash: _date_in_name(p) for p in found.values()} if album.date_first else {},
            own=" ".join(subjects),
        )
        audience = Audience(references=references(db, private=rendering.private))
    if album.zip and not found.keys() and not prunes:
        raise ExportError("no photo was found, so there is nothing to zip")

    def remember(*, done: bool = False) -> None:
        searches = [
            replace(s, gave=sorted({*(p.id for p in result), *(() if done and prunes else s.gave)}))
            for s, result in zip(due, results, strict=True)
        ]
        remembered.put_export(db, replace(album, searches=[*others, *searches]))

    report = export_selection(
        [*queries.appearances(db), *recipients.copies(db, with_people=False)],
        {photo.hash for photo in found.values()},
        Path(album.path),
        library=settings.library_id(db),
        mode=album.mode,
        dry_run=dry_run,
        dropped=recipients.hashes(db, dropped),
        outranked=recipients.outranked(db),
        audience=audience,
        rendering=rendering,
        zipped=album.zip,
        starting=remember,
        progress=progress,
    )
    # What had to stay for now gets another try next time.
    if dropped and not dry_run and not report.kept:
        remember(done=True)
    return report


def _now(db: Database, people: Sequence[Someone]) -> list[int]:
    found = [remembered.who_is_now(db, person) for person in people]
    if None in found:
        raise ExportError(
            "someone that the album was made for is no longer in the library. "
            "To stop updating it, give its path to `drop=...`"
        )
    return list(filter(None, found))


def _question(search: Search) -> object:
    groups = (search.people, search.any_of, search.without)
    return [[each.person for each in group] for group in groups], search.since, search.until


def _date_in_name(photo: Photo) -> str:
    """It sorts as text, and photos without a date come last."""
    if photo.taken is None:
        return "undated"
    day = PhotoDate(photo.taken, "stated", photo.date_precision or "day").period[:10]
    return day if photo.taken.time() == time() else f"{day} {photo.taken:%H.%M.%S}"
