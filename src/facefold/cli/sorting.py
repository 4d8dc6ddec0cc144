"""The main job and its steps: sort, scan, group, export, and writing tags."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.exported import export_summary, fail_if, say_why
from facefold.cli.output import say
from facefold.records import GroupSettings
from facefold.wording import count

app = typer.Typer()
tags = typer.Typer(help="Write names to XMP sidecars.", no_args_is_help=True)
app.add_typer(tags, name="tags")

Out = Annotated[Path, typer.Argument(metavar="OUT", help="Where the people's folders go.")]
AllCopies = Annotated[
    bool, typer.Option("--all-copies", help="Every copy and edit of a picture, not only the best.")
]
Retry = Annotated[bool, typer.Option("--retry", help="Read files that failed before again.")]
Only = Annotated[
    Literal["named", "confirmed"] | None,
    typer.Option("--only", help="Only named people, or only their confirmed faces."),
]
Without = Annotated[
    list[str] | None,
    typer.Option("--without", metavar="PERSON", help="Their photos go to nobody, from now on."),
]
Everyone = Annotated[bool, typer.Option("--everyone", help="Lift an earlier --without.")]
EmbedNames = Annotated[
    bool, typer.Option("--embed-names", help="Put confirmed names inside the copies of JPEGs.")
]
Zip = Annotated[bool, typer.Option("--zip", help="A zip per person, to hand over.")]


@app.command()
def sort(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PHOTOS... OUT",
            help="Folders or files, and then where the people's folders go.",
            readable=False,
        ),
    ],
    all_copies: AllCopies = False,
    embed_names: EmbedNames = False,
    link: opt.Link = None,
    dry_run: opt.DryRun = False,
    anew: opt.Anew = False,
    exclude: opt.Exclude = None,
    no_videos: opt.NoVideos = False,
    download: opt.Download = False,
    retry: Retry = False,
    method: opt.Method = "whispers",
    cutoff: opt.Cutoff = None,
    weighting: opt.Weighting = "auto",
    seed: opt.Seed = 0,
    model: opt.Model = None,
    device: opt.DeviceOption = "auto",
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    folder: opt.LibraryFolder = None,
) -> None:
    """Scan, group, and export a folder per person, in one go."""
    *photos, out = paths
    if not photos:
        raise typer.BadParameter("after the photos, give OUT: where the people's folders go")
    with opt.open_library(folder, model, device, missing="create") as library:
        if embed_names and link:
            raise typer.BadParameter("a link is the original itself, so names cannot be put in it")
        # A bad OUT should not come to light after an hour of scanning.
        library.check_export(out, photos, anew=anew)
        scanned = library.scan(
            photos,
            exclude=exclude or (),
            videos=not no_videos,
            download=download,
            retry=retry,
            workers=workers,
            scheduler=scheduler,
            recognize=False,
        )
        library.group(GroupSettings(method, cutoff, weighting, seed))
        known = library.proposed_export(out)
        exported = library.export(
            out,
            mode=opt.link_mode(link),
            dry_run=dry_run,
            within=photos,
            only=known.only,
            zip=known.zip,
            all_copies=all_copies or known.all_copies,
            embed_names=embed_names or (known.embed_names and not link),
            anew=anew,
        )
        status = library.status()
    say_why(exported.failure)
    summaries.scan_summary(scanned)
    summaries.people_summary(status)
    export_summary(exported, out, dry_run)
    fail_if(exported.failure)
    if status.faces:
        where = opt.library_words(folder)
        say()
        say(f"Next, name and correct people:  {summaries.command('review', *where)}")
        say(f"Then let the folders take the names:  {summaries.command('update', *where)}")


@app.command()
def scan(
    photos: opt.Photos,
    exclude: opt.Exclude = None,
    no_videos: opt.NoVideos = False,
    download: opt.Download = False,
    retry: Retry = False,
    model: opt.Model = None,
    device: opt.DeviceOption = "auto",
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    folder: opt.LibraryFolder = None,
) -> None:
    """Find the faces in new or changed files."""
    with opt.open_library(folder, model, device, missing="create") as library:
        report = library.scan(
            photos,
            exclude=exclude or (),
            videos=not no_videos,
            download=download,
            retry=retry,
            workers=workers,
            scheduler=scheduler,
        )
    summaries.scan_summary(report)


@app.command()
def group(
    full: Annotated[
        bool, typer.Option("--full", help="Regroup everyone, even if few faces are new.")
    ] = False,
    method: opt.Method = "whispers",
    cutoff: opt.Cutoff = None,
    weighting: opt.Weighting = "auto",
    seed: opt.Seed = 0,
    folder: opt.LibraryFolder = None,
) -> None:
    """Group faces into people."""
    with opt.open_library(folder) as library:
        library.group(GroupSettings(method, cutoff, weighting, seed), full=full)
        status = library.status()
    summaries.people_summary(status)


@app.command()
def export(
    out: Out,
    only: Only = None,
    without: Without = None,
    everyone: Everyone = False,
    zipped: Zip = False,
    all_copies: AllCopies = False,
    embed_names: EmbedNames = False,
    link: opt.Link = None,
    dry_run: opt.DryRun = False,
    anew: opt.Anew = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Bring a folder per person up to date."""
    with opt.open_library(folder) as library:
        report = library.export(
            out,
            mode=opt.link_mode(link),
            dry_run=dry_run,
            only=only,
            without=without or (),
            everyone=everyone,
            zip=zipped,
            all_copies=all_copies,
            embed_names=embed_names,
            anew=anew,
        )
    say_why(report.failure)
    export_summary(report, out, dry_run)
    fail_if(report.failure)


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
    summaries.list_skipped(report.problems())
    if dry_run:
        for path in report.written:
            say(f"would tag {path}")
    written = count(len(report.written), "sidecar")
    say(f"{'Would write' if dry_run else 'Wrote'} {written}; {report.unchanged:,} up to date.")
    if report.unconfirmed:
        review = summaries.command("review", *opt.library_words(folder))
        say(
            f"Not written until you confirm them: {count(report.unconfirmed, 'face')}. See {review}"
        )
