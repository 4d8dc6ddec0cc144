"""Finding the faces in photos that are not to join the library."""

from collections.abc import Sequence
from pathlib import Path

from facefold.errors import NotFoundError
from facefold.photos import PhotoFile, walk
from facefold.records import FoundFace, Progress, Skipped
from facefold.scan.examine import Failure, Task
from facefold.scan.plan import is_gone
from facefold.scan.pool import Pool, in_order


def look_at(
    roots: Sequence[Path], pool: Pool, progress: Progress
) -> tuple[list[tuple[Path, list[FoundFace]]], list[Skipped]]:
    """Each photo with its faces, and the files that could not be read."""
    if missing := next(filter(is_gone, roots), None):
        raise NotFoundError(f"there is no file or folder {missing}")
    files, skipped = [], []
    for item in walk(roots):
        if isinstance(item, PhotoFile):
            files.append(item.path)
        elif isinstance(item, Skipped):
            skipped.append(item)
        elif item.path in roots:
            skipped.append(Skipped(item.path, "not a photo"))
    found = []
    jobs = ((path, Task(path, tags=False)) for path in files)
    for done, (path, outcome) in enumerate(in_order(pool, jobs), 1):
        progress("Finding faces", done, len(files))
        if isinstance(outcome, Failure):
            skipped.append(Skipped(path, outcome.reason))
        else:
            found.append((path, outcome.faces or []))
    return found, skipped
