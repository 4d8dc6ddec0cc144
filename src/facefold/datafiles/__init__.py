"""Graphs, points and words from the files that people have. docs/data-files.md has the rules.

NumPy and SciPy load with the first file read, so that `--help` can use `Hints` and `Kind`.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from facefold.datafiles.hints import NO_HINTS, Hints, Kind
from facefold.errors import InputError
from facefold.records import Notify, quiet

if TYPE_CHECKING:
    from facefold.datafiles.data import Data

__all__ = ["Hints", "Kind", "read_data"]


def read_data(path: Path | str, hints: Hints = NO_HINTS, notify: Notify = quiet) -> "Data":
    """A `Network`, `Points` or `Words`. `notify` hears of each line or column that is left out.

    An `InputError` names the file, the line and the cause.
    """
    from facefold.datafiles.formats import read_any

    try:
        return read_any(Path(path), hints, notify)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
