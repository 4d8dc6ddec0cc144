"""Names to XMP sidecars, for a whole library."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from facefold.errors import ExportError, PhotoError
from facefold.files import NO_ROOM, remove_partials
from facefold.photos import write_regions
from facefold.records import Progress, Region, Skipped, quiet


@dataclass(frozen=True, slots=True)
class TagReport:
    """Each photo is in one of the three."""

    written: tuple[Path, ...]
    """The photos whose sidecar changed, or would."""
    unchanged: int
    skipped: tuple[Skipped, ...]


def write_tags(
    items: Iterable[tuple[Path, Sequence[Region]]],
    *,
    dry_run: bool = False,
    progress: Progress = quiet,
) -> TagReport:
    """Bring each photo's sidecar up to date. No regions means: withdraw what we wrote before."""
    photos = list(items)
    if not dry_run:
        for folder in {path.parent for path, _ in photos}:
            remove_partials(folder)
    written, skipped = [], []
    for done, (path, regions) in enumerate(photos):
        progress("Writing tags", done, len(photos))
        try:
            if write_regions(path, regions, dry_run=dry_run):
                written.append(path)
        except PhotoError as error:
            if getattr(error.__cause__, "errno", None) in NO_ROOM:
                raise ExportError(
                    f"{path.parent}: {error}. Free some space and run the command again"
                ) from error
            skipped.append(Skipped(path, str(error)))
    progress("Writing tags", len(photos), len(photos))
    return TagReport(tuple(written), len(photos) - len(written) - len(skipped), tuple(skipped))
