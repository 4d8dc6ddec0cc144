"""Where an export may go, given what the library remembers."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_pictures_path

from facefold.catalog import paths, remembered
from facefold.catalog.database import Database
from facefold.catalog.remembered import Export
from facefold.errors import UnpluggedError
from facefold.export.drive import mount_point
from facefold.export.output_folder import LEDGER, holds_nothing
from facefold.files import EXPORT_MARKER

_DEFAULT = "By person"


def check_plugged_in(db: Database, out: Path) -> None:
    """Where a drive was, there may be an empty folder of the system's own disk."""
    for export in remembered.exports(db):
        drive = Path(export.drive)
        if export.path == str(out) and has_vanished(export):
            raise UnpluggedError(f"the export in {out} has vanished, so its drive may be unplugged")
        if out.is_relative_to(drive) and not os.path.ismount(drive) and not _is_export(out):
            raise UnpluggedError(f"the drive that was at {drive} is unplugged")


def export_to(db: Database, out: Path, *, anew: bool, **options: Any) -> Export:
    """With `anew`, what is remembered of the place does not stand in the way."""
    if not anew:
        check_plugged_in(db, out)
    return Export(str(out), str(mount_point(out)), **options)


def zip_named(out: Path) -> Path:
    return out if out.suffix.lower() == ".zip" else Path(f"{out}.zip")


def has_vanished(export: Export) -> bool:
    """A zip is sent and deleted, so only its drive can vanish."""
    out = Path(export.path)
    if export.zip and export.is_album:
        return not out.exists() and (
            not out.parent.is_dir() or str(mount_point(out)) != export.drive
        )
    # Someone may have deleted the ledger and kept the rest, but another drive may have this letter.
    return not _is_export(out) and (not out.is_dir() or holds_nothing(out) or os.path.ismount(out))


def proposed(db: Database, out: Path | None) -> Export:
    """Without `out`, the export that was last asked for, or a new one among nobody's photos."""
    if out is not None:
        return remembered.export_at(db, out, album=False) or export_to(db, out, anew=True)
    if known := [each for each in remembered.exports(db) if not each.is_album]:
        return known[-1]
    folder = Path(os.path.realpath(user_pictures_path()))
    if not folder.is_dir() or (paths.knows(db, folder) and not _is_export(folder / _DEFAULT)):
        folder = Path(os.path.realpath(Path.home()))
    return Export(str(folder / _DEFAULT), str(mount_point(folder)))


def would_mix_with(db: Database, out: Path) -> str | None:
    """What a first export to `out` would put its folders among."""
    if _is_export(out):
        return None
    if out.is_relative_to(db.path.parent):
        return "facefold's library"
    return "your original photos" if paths.knows(db, out) else None


def _is_export(out: Path) -> bool:
    return (out / EXPORT_MARKER).exists() or (out / LEDGER).exists()
