"""Commands about known people, in and out: enroll, who, tags, decisions."""

from pathlib import Path
from typing import Annotated

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.listing import who_is
from facefold.cli.output import AsJson, note, print_json, print_table, say
from facefold.wording import count

app = typer.Typer()
tags = typer.Typer(help="Write names to XMP sidecars.", no_args_is_help=True)
decisions = typer.Typer(
    help="Dump decisions to a JSON file, or restore them.", no_args_is_help=True
)
app.add_typer(tags, name="tags")
app.add_typer(decisions, name="decisions")

File = Annotated[Path, typer.Argument(metavar="FILE")]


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


@tags.command()
def write(
    photos: Annotated[
        list[Path] | None, typer.Argument(metavar="[PHOTOS...]", help="Default: all.")
    ] = None,
    dry_run: opt.DryRun = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Write confirmed names to photo.jpg.xmp. Photos are never rewritten."""
    with opt.open_library(folder) as library:
        report = library.write_tags(photos or None, dry_run=dry_run)
    summaries.list_skipped(report.skipped)
    if dry_run:
        for path in report.written:
            say(f"would tag {path}")
    written = count(len(report.written), "sidecar")
    say(f"{'Would write' if dry_run else 'Wrote'} {written}; {report.unchanged:,} up to date.")


@decisions.command()
def dump(file: File, folder: opt.LibraryFolder = None) -> None:
    """Save every decision as JSON."""
    with opt.open_library(folder) as library:
        people = library.dump_decisions(file)
    say(f"Wrote the decisions about {count(people, 'person', 'people')} to {file}.")


@decisions.command()
def restore(file: File, folder: opt.LibraryFolder = None) -> None:
    """Apply a dump, before or after its photos are scanned."""
    with opt.open_library(folder) as library:
        faces = library.restore_decisions(file)
    say(f"Restored the decisions on {count(faces, 'face')}. `facefold group` builds on them.")
