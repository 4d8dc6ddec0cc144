"""Who gets a photo, and why a photo goes to nobody."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Literal, get_args

from facefold.catalog.remembered import Only
from facefold.errors import InputError
from facefold.export.folders import SEEN_ONCE, Person
from facefold.records import Appearance

Reason = Literal["withheld", "references", "not_chosen", "hidden", "without_people"]


@dataclass(frozen=True)
class Audience:
    """Photos go by their hashes. By default, everyone gets every photo that they are in."""

    only: Only | None = None
    confirmed: Set[tuple[str, int]] = frozenset()
    """Each photo and person with a confirmed face."""
    doubtful: Set[tuple[str, int]] = frozenset()
    """Those that wait for confirmation, whatever `only` says."""
    withheld: Set[str] = frozenset()
    """The photos of people who opted out."""
    references: Set[str] = frozenset()
    hidden: Set[str] = frozenset()
    """The photos that show a hidden person."""
    expected: Mapping[int, str] = field(default_factory=dict)
    """The named people who would hope for photos."""

    def __post_init__(self) -> None:
        if self.only not in (None, *get_args(Only)):
            raise InputError(f"only is {self.only!r}; it must be named or confirmed")

    def of(self, photo: Appearance) -> tuple[Person, ...] | Reason:
        if photo.hash in self.references:
            return "references"
        if photo.hash in self.withheld:
            return "withheld"
        everyone = (*photo.people, SEEN_ONCE) if photo.seen_once else photo.people
        if not everyone:
            return "hidden" if photo.hash in self.hidden else "without_people"
        return tuple(each for each in everyone if self._chooses(photo.hash, each)) or "not_chosen"

    def _chooses(self, photo: str, person: Person) -> bool:
        number, name = person
        if (photo, number) in self.doubtful:
            return False
        if self.only == "confirmed" and (photo, number) not in self.confirmed:
            return False
        return bool(name) or self.only is None
