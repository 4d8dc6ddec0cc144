"""Commands that only look: people, faces, suggest, history, status."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.output import AsCsv, AsJson, note, print_json, print_table, say, write_csv
from facefold.records import Face, FaceFilter, PeopleFilter, Person
from facefold.wording import count, name_or_number, within_file

app = typer.Typer()

Limit = Annotated[int | None, typer.Option("--limit", min=1, max=2**31, help="At most this many.")]


def _print(header: list[str], rows: Iterable[list[object]], as_csv: bool) -> None:
    if as_csv:
        write_csv(sys.stdout, header, rows)
    else:
        print_table(header, rows)


def who_is(person: Person) -> str:
    return name_or_number(person.name and f"{person.name} (id {person.id})", person.id)


@app.command()
def people(
    around: Annotated[
        str | None, typer.Option("--around", metavar="PERSON", help="Rank by closeness to them.")
    ] = None,
    which: Annotated[PeopleFilter, typer.Option("--only")] = "all",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """List people, in PageRank order."""
    with opt.open_library(folder, missing="empty") as library:
        found = library.people(which) if around is None else library.around(around, which)
    if as_json:
        print_json(found)
    elif found or as_csv:
        _print(
            ["id", "photos", "faces", "suggested", "rank", "name"],
            ([p.id, p.photos, p.faces, p.suggested, round(p.rank, 4), p.name] for p in found),
            as_csv,
        )
    else:
        note("Nobody yet. `facefold scan PHOTOS` and `facefold group` find people.")


@app.command()
def faces(
    person: Annotated[str | None, typer.Argument(metavar="[PERSON]", help="Only theirs.")] = None,
    photo: Annotated[Path | None, typer.Option("--photo", help="Only this photo's.")] = None,
    which: Annotated[FaceFilter, typer.Option("--only")] = "all",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """List faces, with their ids and boxes."""
    with opt.open_library(folder, missing="empty") as library:
        found = library.faces(person, photo=photo, which=which, every_path=True)
    if as_json:
        print_json(found)
        return

    def where(face: Face) -> str | None:
        within = "" if as_csv else within_file(face.time, face.page)
        return f"{face.path}{within}" if face.path else None

    _print(
        ["id", "person", "name", "state", "left", "top", "width", "height", "path"],
        ([face.id, face.person, face.name, face.state, *face.box, where(face)] for face in found),
        as_csv,
    )


@app.command()
def suggest(
    names: Annotated[bool, typer.Option("--names", help="Only names for unnamed people.")] = False,
    limit: Limit = 20,
    as_json: AsJson = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """List likely names, and groups that are probably one person, the most useful first."""
    with opt.open_library(folder, missing="empty") as library:
        found = [] if names else library.suggestions(limit)
        offered = library.suggested_names()[:limit] if names or not as_json else []
    if as_json:
        print_json(offered if names else found)
        return
    if offered:
        rows = ([who_is(one.person), one.name, f"{one.photos} of {one.among}"] for one in offered)
        print_table(["who", "may be", "in photos"], rows)
        note("Those names are from other programs. Accept one with `facefold name PERSON NAME`.")
    if found:
        print_table(
            ["faces", "distance", "is", "the same as"],
            (
                [
                    f"{one.face} {one.other_face}",
                    f"{one.distance:.3f}",
                    who_is(one.person),
                    who_is(one.other) if one.other else f"face {one.other_face}",
                ]
                for one in found
            ),
        )
        note("Answer with `facefold answer FACE FACE yes|no`, or by eye with `facefold review`.")
    elif not offered:
        note("No suggestions. `facefold group --full` looks again.")


@app.command()
def history(limit: Limit = None, as_json: AsJson = False, folder: opt.LibraryFolder = None) -> None:
    """List the decisions that undo would reverse, the latest first."""
    with opt.open_library(folder, missing="empty") as library:
        found = library.history(limit)
    if as_json:
        print_json(found)
    else:
        rows = ([f"{one.at.astimezone():%Y-%m-%d %H:%M}", one.what] for one in found)
        print_table(["when", "decision"], rows)


@app.command()
def status(
    device: opt.DeviceOption = "auto", as_json: AsJson = False, folder: opt.LibraryFolder = None
) -> None:
    """Show what the library holds, and the pack and device in use."""
    with opt.open_library(folder, device=device, missing="empty") as library:
        now, used = library.status(), library.device_in_use()
        folders, exports = library.remembered()
    places = {"folders": [f.path for f in folders], "exports": [e.path for e in exports]}
    if as_json:
        print_json(asdict(now) | {"device": used} | places)
        return
    say(f"Library  {now.library}")
    say(f"Pack     {now.pack.name if now.pack else 'none yet'}")
    say(f"Device   {used}")
    say(f"Photos   {now.photos:,} in {count(now.files, 'file')}, {now.offline:,} offline")
    say(f"Faces    {now.faces:,}, {now.seen_once:,} seen only once")
    say(f"People   {now.people:,}, {now.named:,} named")
    if now.cutoff is not None:
        say(f"Cutoff   {now.cutoff:.3f}")
    for kind, paths in places.items():
        for path in paths:
            say(f"{kind[:-1].title():9}{path}")
    if now.waiting:
        say(f"Waiting for `facefold group`: {count(now.waiting, 'face')}")
    if now.outdated and now.pack:
        resume = summaries.command("models", "use", now.pack.name)
        say(f"Waiting for `{resume}`: {count(now.outdated, 'file')}")
    for one in now.skipped:
        say(f"Skipped  {one.path}: {one.reason}")
