"""Commands about known people: enroll and who."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.exported import fail_if, say_why
from facefold.cli.listing import who_is
from facefold.cli.output import AsJson, note, print_json, print_table, say
from facefold.wording import count, within_file

if TYPE_CHECKING:
    from facefold.people.roster import RosterReport

app = typer.Typer()


@app.command()
def enroll(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None,
    photos: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PHOTOS...]", help="Folders or files.", readable=False),
    ] = None,
    face: Annotated[
        int | None,
        typer.Option("--face", metavar="N", min=1, help="Which face it is, from the left."),
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option("--roster", metavar="FILE", help="A spreadsheet of names and photos."),
    ] = None,
    references: Annotated[
        Path | None,
        typer.Option("--references", metavar="DIR", help="Where the roster's photos are."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option("--encoding", help="The roster's, if it is unusual text.")
    ] = None,
    checked: Annotated[
        bool, typer.Option("--checked", help="The names are right, however the faces look.")
    ] = False,
    model: opt.Model = None,
    device: opt.DeviceOption = "auto",
    folder: opt.LibraryFolder = None,
) -> None:
    """Teach a person from example photos, or everyone on a roster."""
    if roster and not (name or face):
        with opt.open_library(folder, model, device, missing="create") as library:
            report = library.enroll_roster(
                roster, references=references, encoding=encoding, checked=checked
            )
        _roster_summary(report)
        return
    if roster or references or encoding or name is None or not photos:
        raise typer.BadParameter("give either NAME and PHOTOS, or --roster FILE")
    with opt.open_library(folder, model, device, missing="create") as library:
        result = library.enroll(name, photos, face=face, checked=checked)
    summaries.list_skipped(result.skipped)
    say(f"Learnt {who_is(result.person)} from {count(result.used, 'photo')}.")
    if result.person.suggested:
        say(f"Suggested in the library: {count(result.person.suggested, 'more face')}.")


def _roster_summary(report: RosterReport) -> None:
    learnt = [person for person in report.people if person.faces]
    lacking = len(report.people) - len(learnt)
    failure = f"no face was learnt for {count(lacking, 'guest')}" if lacking else None
    say_why(failure)
    for row in report.left_out:
        note(f"left out line {row.line}, {row.name}: {row.reason}")
    say(f"Enrolled {len(learnt):,} of {count(len(report.people), 'guest')}.")
    if suggested := sum(person.suggested for person in learnt):
        say(f"Suggested in the library: {count(suggested, 'more face')}.")
    fail_if(failure)


@app.command()
def who(
    photos: opt.Photos,
    annotate: Annotated[
        Path | None,
        typer.Option("--annotate", metavar="DIR", help="Write labelled copies into this folder."),
    ] = None,
    as_json: AsJson = False,
    model: opt.Model = None,
    device: opt.DeviceOption = "auto",
    folder: opt.LibraryFolder = None,
) -> None:
    """Name each face in some photos, or say "unknown"."""
    with opt.open_library(folder, model, device, missing="empty") as library:
        result = library.who(photos)
        pictures = library.annotate(result.matches, annotate) if annotate else []
    summaries.list_skipped(result.skipped)
    for path in result.faceless:
        note(f"no face in {path}")
    for path in pictures:
        note(f"wrote {path}")
    if as_json:
        print_json(result.matches)
    elif result.matches:
        print_table(
            ["name", "distance", "box", "path"],
            (
                [
                    match.name or "unknown",
                    None if match.distance is None else f"{match.distance:.3f}",
                    " ".join(map(str, match.box)),
                    f"{match.path}{within_file(match.time, match.page)}",
                ]
                for match in result.matches
            ),
        )
