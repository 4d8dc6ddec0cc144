"""`find`, and the albums that it exports."""

from pathlib import Path
from typing import Annotated, Any

import typer

from facefold.cli import options as opt
from facefold.cli.exported import export_summary, fail_if, say_why
from facefold.cli.output import AsJson, note, print_json, say_path
from facefold.errors import InputError
from facefold.records import Photo
from facefold.wording import count

app = typer.Typer()


def _date(name: str) -> typer.models.OptionInfo:
    text = "2010, 2010-06 or 2010-06-21, all of which counts."
    option: typer.models.OptionInfo = typer.Option(
        name, metavar="DATE", help=text, callback=_checked
    )
    return option


def _checked(typed: str | None) -> str | None:
    from facefold.photos.dates import period

    try:
        return typed and period(typed)
    except InputError as error:
        raise typer.BadParameter(str(error)) from error


@app.command()
def find(
    people: Annotated[
        list[str] | None, typer.Argument(metavar="[PERSON...]", help="All must be in it.")
    ] = None,
    any_of: Annotated[
        list[str] | None,
        typer.Option("--any", metavar="PERSON", help="One of those given so must be in it."),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option("--without", metavar="PERSON", help="Must not be in it.")
    ] = None,
    since: Annotated[str | None, _date("--since")] = None,
    until: Annotated[str | None, _date("--until")] = None,
    best: Annotated[
        int | None,
        typer.Option("--best", metavar="N", min=1, help="The N best, spread over time."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--export", metavar="OUT", help="Put the photos in this folder.")
    ] = None,
    date_first: Annotated[
        bool, typer.Option("--date-first", help="Begin each name with the date, so that they sort.")
    ] = False,
    jpeg: Annotated[bool, typer.Option("--jpeg", help="Convert HEIC, RAW and others.")] = False,
    max_size: Annotated[
        int | None,
        typer.Option("--max-size", metavar="PIXELS", min=1, help="JPEGs no longer than this."),
    ] = None,
    zipped: Annotated[bool, typer.Option("--zip", help="Make OUT.zip, to hand over.")] = False,
    link: opt.Link = None,
    dry_run: opt.DryRun = False,
    anew: opt.Anew = False,
    as_json: AsJson = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Print the photos that show these people, or make an album of them."""
    if not (people or any_of):
        raise typer.BadParameter("name at least one PERSON, or use --any")
    if out is None and (date_first or jpeg or max_size or zipped):
        raise typer.BadParameter("--date-first, --jpeg, --max-size and --zip need --export OUT")
    search: dict[str, Any] = {
        "any_of": any_of or (),
        "without": without or (),
        "since": since,
        "until": until,
    }
    with opt.open_library(folder) as library:
        found = library.find(people or (), **search, best=best) if as_json or not out else []
        unjudged = library.unjudged(people or (), **search) if since or until else 0
        report = out and library.album(
            out,
            people or (),
            **search,
            best=best,
            mode=opt.link_mode(link),
            date_first=date_first,
            jpeg=jpeg,
            max_size=max_size,
            zip=zipped,
            dry_run=dry_run,
            anew=anew,
        )
    failure = report.failure if report else None
    say_why(failure)
    if as_json:
        print_json(found)
    elif out and report:
        where = Path(out.resolve().parent, *report.folders) if zipped else out
        export_summary(report, where, dry_run)
    else:
        _list(found)
    if unjudged:
        note(
            f"Could not judge {count(unjudged, 'photo')} with no date, or too vague a date. "
            "`facefold date DATE PHOTOS...` gives photos one."
        )
    fail_if(failure)


def _list(found: list[Photo]) -> None:
    for photo in found:
        say_path(
            f"{photo.path or photo.hash}{' (unplugged)' if photo.path and not photo.online else ''}"
        )
    if away := sum(bool(photo.path) and not photo.online for photo in found):
        note(f"Not there now: {count(away, 'photo')}. Is their drive plugged in?")
