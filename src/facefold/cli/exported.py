"""What an export did, and before that what it failed to do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from facefold.cli.output import note, say, with_flags
from facefold.cli.summaries import list_skipped, parts
from facefold.records import Skipped
from facefold.wording import count

if TYPE_CHECKING:
    from facefold.export import ExportReport

_LISTED = 10


def say_why(*failures: str | None) -> None:
    """Before anything else, where it cannot be missed."""
    for failure in filter(None, failures):
        note(with_flags(f"error: {failure}"))


def fail_if(*failures: str | None) -> None:
    if any(failures):
        raise typer.Exit(1)


def _list_briefly(skipped: Iterable[Skipped], verb: str) -> None:
    """An unplugged drive is one reason, and must not push it off the screen 100,000 times."""
    alike = defaultdict(list)
    for one in skipped:
        alike[one.reason].append(one)
    for reason, files in alike.items():
        list_skipped(files[:_LISTED], verb)
        if rest := files[_LISTED:]:
            note(f"{verb} {count(len(rest), 'more file')}: {reason}")


def export_summary(report: ExportReport, out: Path, dry_run: bool) -> None:
    _list_briefly(report.skipped, "could not export")
    _list_briefly(report.kept, "left")
    list_skipped(report.doubtful, "held back")
    if dry_run:
        for change in report.changes:
            say(f"would {change.action} {change.path}")
    changes = parts(
        (report.written, "added"),
        (report.moved, "moved"),
        (report.removed, "removed"),
        (report.unchanged, "there already"),
        (report.sidecars, "sidecar changed" if report.sidecars == 1 else "sidecars changed"),
    )
    zipped = all(name.lower().endswith(".zip") for name in report.folders)
    folders = f"{count(len(report.folders), 'zip' if zipped else 'folder')} in "
    if len(report.folders) < 2:
        folders = ""
    say(
        f"{'Would export' if dry_run else 'Exported'} {count(report.exported, 'photo')} "
        f"to {folders}{out}" + (f" (files: {changes})." if changes else ".")
    )
    if left_out := parts(
        (report.without_people, "with nobody to sort them by"),
        (report.hidden, "of hidden people only"),
        (report.not_chosen, "of nobody who is to get them"),
        (report.withheld, "withheld"),
        (report.references, "that people were enrolled from"),
        (report.duplicates, "with an identical or a better copy"),
        (report.not_exported, "for the reasons above"),
    ):
        say(f"Not exported: {left_out}.")
    if report.opted_out:
        people = ", ".join(report.opted_out)
        say(f"Photos that show or may show {people} go to nobody, until --everyone lifts that.")
    if report.got_nothing:
        say(f"Got nothing: {count(len(report.got_nothing), 'person', 'people')}.")
        for name in report.got_nothing:
            say(f"  {name}")
