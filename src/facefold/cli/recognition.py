"""Commands about known people: enroll and who."""

from pathlib import Path
from typing import Annotated

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.listing import who_is
from facefold.cli.output import AsJson, note, print_json, print_table, say
from facefold.wording import count

app = typer.Typer()


@app.command()
def enroll(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    photos: opt.Photos,
    model: opt.Model = None,
    device: opt.DeviceOption = "auto",
    folder: opt.LibraryFolder = None,
) -> None:
    """Teach a person from example photos."""
    with opt.open_library(folder, model, device) as library:
        result = library.enroll(name, photos)
    summaries.list_skipped(result.skipped)
    say(f"Learnt {who_is(result.person)} from {count(result.used, 'photo')}.")
    if result.person.suggested:
        say(f"Suggested in the library: {count(result.person.suggested, 'more face')}.")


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
    with opt.open_library(folder, model, device) as library:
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
                    match.path,
                ]
                for match in result.matches
            ),
        )
