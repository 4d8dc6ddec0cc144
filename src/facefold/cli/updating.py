"""`update`: everything that the library remembers, again."""

from __future__ import annotations

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.exported import export_summary, fail_if, say_why
from facefold.cli.output import note, say
from facefold.wording import count, name_or_number

if TYPE_CHECKING:
    from facefold.library.updating import UpdateReport

app = typer.Typer()

_UNNAMED_LISTED = 5


@app.command()
def update(
    watch: Annotated[bool, typer.Option("--watch", help="Keep doing so, until Ctrl-C.")] = False,
    every: Annotated[
        float,
        typer.Option("--every", metavar="SECONDS", min=0.1, max=86400, help="How often to look."),
    ] = 5,
    drop: Annotated[
        list[Path] | None,
        typer.Option("--drop", metavar="PATH", help="Stop updating this folder or export."),
    ] = None,
    device: opt.DeviceOption = "auto",
    workers: opt.Workers = None,
    folder: opt.LibraryFolder = None,
) -> None:
    """Scan the remembered folders again, group, and refresh the exports."""
    with opt.open_library(folder, device=device) as library:
        for path in drop or ():
            library.drop(path)
            say(f"No longer updating {path}. Nothing was deleted.")
        if drop:
            return
        if watch:
            last = None
            for report in library.watch(every=every, workers=workers):
                library.progress("", 0, None)
                if last is None or _has_news(report) or report.failures != last.failures:
                    say(f"{datetime.now():%Y-%m-%d %H:%M:%S}")
                    _summary(report)
                    note("Watching. Press Ctrl-C to stop.")
                    sys.stdout.flush()
                last = report
        report = library.update(workers=workers)
    _summary(report)
    fail_if(*report.failures)


def _has_news(report: UpdateReport) -> bool:
    scanned = any(scan.analysed or scan.known or scan.deleted for scan in report.scans)
    return scanned or any(export.changes for export in report.exports.values())


def _summary(report: UpdateReport) -> None:
    say_why(*report.failures)
    for scan in report.scans:
        summaries.scan_summary(scan)
    for out, export in report.exports.items():
        export_summary(export, out, dry_run=False)
    unnamed = [gain for gain in report.gained if not gain[0].name]
    listed = [gain for gain in report.gained if gain[0].name] + unnamed[:_UNNAMED_LISTED]
    for person, photos in listed:
        say(
            f"{name_or_number(person.name, person.id, title=True)} gained {count(photos, 'photo')}."
        )
    if rest := unnamed[_UNNAMED_LISTED:]:
        say(f"So did {count(len(rest), 'more person', 'more people')} without a name.")
    if not report.gained:
        say("Nobody gained photos.")
