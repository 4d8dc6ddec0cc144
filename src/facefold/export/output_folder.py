"""The output folder's housekeeping: its lock, its ledger, its marker and its empty folders."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from facefold.catalog.ledger import Ledger
from facefold.errors import ExportError
from facefold.export.drive import check_parent
from facefold.export.folders import Folders
from facefold.files import EXPORT_MARKER, remove_partials, replacing, taking_turns
from facefold.records import Progress

LEDGER = EXPORT_MARKER + ".sqlite3"
_LOCK = EXPORT_MARKER + ".lock"
WAIT_SECONDS = 60
# What a file manager leaves in any folder that it has shown.
_LITTER = re.compile(
    r"\.ds_store|\._.*|icon\r|\.localized|(eh)?thumbs\.db|desktop\.ini|\.directory", re.IGNORECASE
)


@contextmanager
def opened(out: Path, dry_run: bool, progress: Progress) -> Iterator[Ledger | None]:
    """The ledger, for this process alone. A dry run creates nothing, so it may get none."""
    check_parent(out)
    if out.exists() and not out.is_dir():
        raise ExportError(f"{out} is a file; export needs a folder")
    for name in (EXPORT_MARKER, LEDGER, LEDGER + "-journal", LEDGER + ".lock", _LOCK):
        if (out / name).is_symlink() or ((out / name).exists() and not (out / name).is_file()):
            raise ExportError(f"{out / name} is not a plain file; move it away and export again")
    with ExitStack() as stack:
        if not dry_run:
            out.mkdir(exist_ok=True)
            _lock(out, stack, progress)
            remove_partials(out)
            stack.callback(remove_partials, out)
        elif not (out / LEDGER).exists():
            yield None
            return
        yield stack.enter_context(closing(Ledger(out / LEDGER)))


def _lock(out: Path, stack: ExitStack, progress: Progress) -> None:
    from filelock import FileLock, Timeout

    def waiting() -> None:
        progress("Waiting for another export to this folder", 0, None)

    try:
        stack.enter_context(taking_turns(FileLock(out / _LOCK), waiting, seconds=WAIT_SECONDS))
    except Timeout:
        raise ExportError(f"another export to {out} is running; try again when it ends") from None


def respell(out: Path, folders: Folders) -> None:
    for key in folders.misspelt():
        old, new = out / folders.spelling[key], out / folders.claims[key].name
        if old.exists():
            if new.exists() and not new.samefile(old):
                continue
            old.rename(new)
        folders.spelling[key] = new.name


def mark(out: Path, ledger: Ledger) -> None:
    """Tell the walk what to pass by."""
    lines = "".join(sorted(name + "\n" for name in ledger.paths())).encode()
    marker = out / EXPORT_MARKER
    if not marker.exists() or marker.read_bytes() != lines:
        with replacing(marker) as partial:
            partial.write_bytes(lines)


def tidy(out: Path, folders: Folders, ledger: Ledger) -> None:
    """Remove the folders that are empty now, and let go of their names."""
    in_use = ledger.folders_in_use()
    for key in folders.claims.keys() - in_use:
        with suppress(OSError):
            if holds_nothing(folder := folders.path(key)):
                for name in os.listdir(folder):
                    os.unlink(folder + name)
                os.rmdir(folder)
        if os.path.exists(folders.path(key)):
            in_use.add(key)
    claims = {key: claim for key, claim in folders.claims.items() if key in in_use}
    ledger.update(claims=claims)
    mark(out, ledger)
    for path in (out / (LEDGER + ".lock"), *out.glob(LEDGER + ".v*.backup")):
        path.unlink(missing_ok=True)  # from making or upgrading the ledger


def holds_nothing(folder: str | Path) -> bool:
    return all(map(_LITTER.fullmatch, os.listdir(folder)))
