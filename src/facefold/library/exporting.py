"""What a library writes outside itself: folders of people, and face tags."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from facefold.catalog import casts, erase, paths, photos, settings
from facefold.errors import NotFoundError
from facefold.files import located
from facefold.library.core import PathLike, Paths, all_located
from facefold.library.grouping import Grouping
from facefold.records import LinkMode, Match, Photo
from facefold.scan.versions import sidecar_stamps, unchanged

if TYPE_CHECKING:
    from facefold.export import ExportReport, TagReport


class Exporting(Grouping):
    def export(
        self,
        out: PathLike,
        *,
        mode: LinkMode = "copy",
        dry_run: bool = False,
        within: Paths | None = None,
    ) -> ExportReport:
        """Bring a folder per person up to date, for the photos under `within` or for all."""
        from facefold.export import export_photos

        self._catch_up()
        return export_photos(
            casts.appearances(self._db),
            located(out),
            library=settings.library_id(self._db),
            mode=mode,
            dry_run=dry_run,
            within=None if within is None else all_located(within),
            progress=self.progress,
        )

    def check_export(self, out: PathLike, photos: Paths) -> None:
        """Raise now what an export of these folders to `out` would, and write nothing."""
        from facefold.export import export_photos

        export_photos([], located(out), dry_run=True, within=all_located(photos))

    def annotate(self, matches: Iterable[Match], folder: PathLike) -> list[Path]:
        """Write a labelled copy of each photo that `who` found faces in."""
        from facefold.photos import open_photo
        from facefold.plots.annotated import save_annotated

        Path(folder).mkdir(parents=True, exist_ok=True)
        return [
            save_annotated(open_photo(path), list(faces), Path(folder), path.stem)
            for path, faces in groupby(matches, attrgetter("path"))
        ]

    def export_found(
        self,
        found: Iterable[Photo],
        out: PathLike,
        *,
        mode: LinkMode = "copy",
        dry_run: bool = False,
    ) -> ExportReport:
        """Put what `find` returned into one folder."""
        from facefold.export import export_selection

        return export_selection(
            casts.appearances(self._db),
            {photo.hash for photo in found},
            located(out),
            library=settings.library_id(self._db),
            mode=mode,
            dry_run=dry_run,
            progress=self.progress,
        )

    def write_tags(self, within: Paths | None = None, *, dry_run: bool = False) -> TagReport:
        """Write confirmed names to XMP sidecars. Photos themselves are never rewritten."""
        from facefold.export import write_tags

        db = self._db
        with self._job():
            roots = [None] if within is None else all_located(within)
            for root in roots:
                if root and not erase.knows(db, root):
                    raise NotFoundError(f"the library has nothing at {root}; scan it first")
            files = [file for root in roots for file in casts.names_to_tag(db, root)]
            if not dry_run:
                # Noted first, so that no scan takes our own tags for new decisions.
                with db.writing():
                    photos.mark_tagged(db, {file.photo for file in files})
                    for file in files:
                        for face, region in file.regions.items():
                            photos.note_tag(db, face, region.name or "")
            current, stale = unchanged(files)
            items = ((file.path, list(file.regions.values())) for file in current)
            stamps = sidecar_stamps([file.path for file in current])
            report = write_tags(items, dry_run=dry_run, progress=self.progress)
            # A sidecar that only we changed holds nothing new, so no scan need read its photo.
            with db.writing():
                for path, stamp in sidecar_stamps(report.written).items():
                    paths.restamp(db, path, stamps.get(path), stamp)
        return replace(report, skipped=(*report.skipped, *stale))
