"""A folder or a zip per person, as the library remembers it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from facefold.catalog import photos, queries, recipients, remembered, settings
from facefold.catalog.database import Database
from facefold.catalog.remembered import Export, Someone
from facefold.decisions.names import label
from facefold.errors import InputError
from facefold.export.audience import Audience
from facefold.export.rendering import Rendering, Tags
from facefold.export.report import ExportReport
from facefold.export.run import export_photos
from facefold.records import Progress, Skipped

_OPT_OUTS = ".facefold-opt-outs"
"""An empty file in OUT. A library that was rebuilt, or an OUT that moved, must not forget them."""


def deliver(
    db: Database,
    asked: Export,
    *,
    everyone: bool = False,
    dry_run: bool = False,
    progress: Progress,
) -> ExportReport:
    """Whoever opted out of this export before stays out, unless `everyone` is asked for."""
    out = Path(asked.path)
    known = remembered.export_at(db, out, album=False)
    if not (known or everyone or asked.without) and (out / _OPT_OUTS).exists():
        raise InputError(
            f"someone opted out of the export in {out}, and this library does not know who. "
            "Name them with `without=...`, or say `everyone=True`"
        )
    with db.reading():
        without = _up_to_date(
            db, [*(known.without if known and not everyone else ()), *asked.without]
        )
        export = replace(asked, without=without, within=_joined(known, asked))
        rendering = rendering_for(db, export)
        audience = _audience(db, export, private=rendering.private)
        copies = recipients.copies(db, with_people=export.all_copies)
        appearances = [*queries.appearances(db), *copies]
        outranked = {
            photo: rank
            for photo, rank in recipients.outranked(db).items()
            if not (export.all_copies and rank.has_file)
        }
    if export.only and not recipients.names(db):
        raise InputError(f'nobody has a name yet, so `only="{export.only}"` would export nothing')
    # Plain folders can be brought up to date in part. The other options hold for all that is there.
    is_plain = not (export.zip or export.only or without or (known and known.zip))
    within = asked.within if is_plain else export.within

    def remember() -> None:
        remembered.put_export(db, export)
        if without:
            (out / _OPT_OUTS).touch()
        elif known or everyone:
            (out / _OPT_OUTS).unlink(missing_ok=True)

    report = export_photos(
        appearances,
        out,
        library=settings.library_id(db),
        mode=export.mode,
        dry_run=dry_run,
        within=None if within is None else list(map(Path, within)),
        outranked=outranked,
        audience=audience,
        rendering=rendering,
        zipped=export.zip,
        starting=remember,
        progress=progress,
    )
    path_of = {each.hash: each.path for each in appearances if each.hash not in outranked}
    doubts = (
        Skipped(path_of[photo], f"it may not show {label(db, person)}; confirm or reject the face")
        for photo, person in sorted(audience.doubtful)
        if photo in path_of and photo not in audience.withheld
    )
    opted_out = tuple(label(db, each) for each in _opted_out(db, without))
    return replace(report, opted_out=opted_out, doubtful=tuple(doubts))


def rendering_for(db: Database, export: Export) -> Rendering:
    """A zip is made to be handed over, and so is everything from a library with a roster."""
    private = export.zip or recipients.has_roster(db)
    names = tuple(recipients.names(db, hidden=True).values()) if private else ()
    if export.embed_names and private:
        raise InputError(
            "a zip, or an export from a library with a roster, is made to be handed over and "
            "carries nobody's name; leave out `embed_names=True`"
        )
    tags = dict(_tags(db)) if export.embed_names else None
    return Rendering(export.jpeg, export.max_size, private=private, names=names, tags=tags)


def _tags(db: Database) -> Iterator[tuple[str, Tags]]:
    for file in queries.names_to_tag(db, None):
        if file.regions and (photo := photos.by_id(db, file.photo)):
            yield str(file.path), Tags((photo.width, photo.height), list(file.regions.values()))


def references(db: Database, *, private: bool) -> set[str]:
    """A roster's photos are in no export. Other examples may be family photos like any."""
    hashes = recipients.roster_photos(db)
    if private:
        hashes |= recipients.examples_outside(db, (each.path for each in remembered.folders(db)))
    return hashes


def _audience(db: Database, export: Export, *, private: bool) -> Audience:
    is_chosen = private or bool(export.only or export.without)
    opted_out = _opted_out(db, export.without)
    return Audience(
        only=export.only,
        confirmed=recipients.confirmed(db) if export.only == "confirmed" else frozenset(),
        doubtful=_doubtful(db, export),
        withheld=_withheld(db, export.without) if export.without else frozenset(),
        references=references(db, private=is_chosen),
        hidden=recipients.with_hidden_people(db),
        expected={
            person: name
            for person, name in recipients.names(db).items()
            if is_chosen and person not in opted_out
        },
    )


def _doubtful(db: Database, export: Export) -> set[tuple[str, int]]:
    if export.only == "confirmed" or not (
        recipients.has_roster(db) and (export.zip or export.only)
    ):
        return set()
    from facefold.export.doubts import doubtful

    return doubtful(db)


def _withheld(db: Database, without: Sequence[Someone]) -> set[str]:
    from facefold.export.doubts import may_also_be

    sure = set(_opted_out(db, without))
    people, faces = may_also_be(db, sure)
    faces.update(face for each in without if each.person not in sure for face in each.faces)
    return recipients.showing(db, sure | people, faces)


def _opted_out(db: Database, without: Iterable[Someone]) -> list[int]:
    return list(dict.fromkeys(filter(None, (remembered.who_is_now(db, each) for each in without))))


def _up_to_date(db: Database, people: Iterable[Someone]) -> list[Someone]:
    """One who was merged into another stays as they were, since that may be undone."""
    by_person = {each.person: each for each in people}
    return [
        remembered.someone(db, person) if remembered.who_is_now(db, each) == person else each
        for person, each in by_person.items()
    ]


def _joined(known: Export | None, asked: Export) -> list[str] | None:
    if known is None or asked.within is None:
        return asked.within
    return None if known.within is None else list(dict.fromkeys([*known.within, *asked.within]))
