"""What a scan and a grouping did, in words that account for every file."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

from facefold.cli.output import note, say
from facefold.records import ScanReport, Skipped, Status
from facefold.wording import count

_OTHERS = {
    "video": ("video", None),
    "sidecar": ("sidecar", None),
    "raw twin": ("RAW twin of a photo", "RAW twins of photos"),
    "live clip": ("clip of a Live Photo", "clips of Live Photos"),
    "cloud": ("file that is only in the cloud", "files that are only in the cloud"),
    "previews": ("item of another program's library", "items of other programs' libraries"),
    "other": ("file that is no photo", "files that are no photos"),
    "clutter": ("system file or folder", "system files or folders"),
    "excluded": ("excluded file or folder", "excluded files or folders"),
}


def command(*words: str | Path) -> str:
    """A command as the user's shell takes it."""
    line = ["facefold", *map(str, words)]
    return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)


def list_skipped(skipped: Iterable[Skipped], verb: str = "skipped") -> None:
    for one in skipped:
        note(f"{verb} {one.path}: {one.reason}")


def parts(*counted: tuple[int, str]) -> str:
    return ", ".join(f"{number:,} {what}" for number, what in counted if number)


def scan_summary(report: ScanReport) -> None:
    list_skipped(report.skipped)
    list_skipped(report.unread_tags, "could not read the tags in")
    for path in report.damaged:
        note(f"read only a part of {path}: it is damaged or incomplete")
    photos = count(report.analysed + report.known + report.unchanged - report.videos, "photo")
    videos = f" and {count(report.videos, 'video')}" if report.videos else ""
    kinds = parts(
        (report.analysed, f"new, with {count(report.faces, 'face')}"),
        (report.known, "known by their content"),
        (report.unchanged, "unchanged"),
    )
    say(f"Scanned {photos}{videos}" + (f": {kinds}." if kinds else "."))
    if report.skipped:
        say(f"Could not read {count(len(report.skipped), 'file')}, listed above and in `status`.")
    if report.others:
        others = (count(number, *_OTHERS[kind]) for kind, number in sorted(report.others.items()))
        say(f"Passed over {', '.join(others)}.")
    if report.others.get("cloud"):
        say("To read what is only in the cloud, which downloads it, add --download.")
    if report.versions:
        say(f"Recognised {count(report.versions, 'photo')} as a copy or an edit of another.")
    if tagged := report.tagged - report.from_picasa:
        say(f"Took the names of {count(tagged, 'face')} from face tags.")
    if report.from_picasa:
        say(f"Took the names of {count(report.from_picasa, 'face')} from Picasa.")
    if report.mentioned:
        say(
            f"Read who is in {count(report.mentioned, 'photo')} from Google Takeout or keywords; "
            "`suggest` and the review page offer those names."
        )
    if report.offline:
        say(f"Offline, and kept in the library: {count(report.offline, 'photo')}.")
    if report.deleted:
        say(f"No longer in their folder: {count(report.deleted, 'photo')}.")


def people_summary(status: Status) -> None:
    named = f" ({status.named:,} named)" if status.named else ""
    say(
        f"The library has {count(status.people, 'person', 'people')}{named}, "
        f"and {count(status.seen_once, 'face')} seen only once."
    )
