"""What a user can say about a file, where the file alone leaves doubt."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["edges", "adjacency", "matrix", "points", "words"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class Hints:
    """None leaves a matter to the file."""

    kind: Kind | None = None
    likely: Literal["edges", "points"] | None = None
    """What to take a table for if it could be either; without this, such a table is refused."""
    header: bool | None = None
    columns: tuple[str, ...] = ()
    """Names, or numbers from 1: source, target and weight, or the measurements."""
    decimal: DecimalMark | None = None
    encoding: str = "utf-8"
    exact_names: bool = False
    """Take nodes' names as they stand, even one that looks like a slip."""
    comments: bool | None = None
    """Whether lines that start with # or % are comments."""


NO_HINTS = Hints()
