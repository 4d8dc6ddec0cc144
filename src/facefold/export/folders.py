"""Which folder is whose. A folder keeps its name for as long as its person keeps theirs."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import Path

from facefold.catalog.ledger import TOP, Claim
from facefold.errors import ExportError
from facefold.export.names import fold, folder_name, numbered
from facefold.wording import name_or_number

Person = tuple[int, str | None]
SEEN_ONCE: Person = (-1, None)
"""Stands for everyone who shares the common folder."""


class Folders:
    """The folders of OUT, by key: the folded name, which a change of letter case leaves alone."""

    def __init__(
        self, out: Path, claims: Mapping[str, Claim], holds_originals: Callable[[str], bool]
    ) -> None:
        self._prefix = os.path.join(out, "")
        self._holds_originals = holds_originals
        self._present: dict[str, list[str]] = {}
        for name in sorted(os.listdir(out)) if out.exists() else ():
            self._present.setdefault(fold(name), []).append(name)
        self.claims: dict[str, Claim] = {}
        self.spelling = {TOP: ""}
        """Each folder's name as it is on the disk, which may lag behind its claim's."""
        for key, claim in claims.items():
            check_plain(claim.name)
            if self._is_usable(spelling := self._spelt(claim.name)):
                self.claims[key], self.spelling[key] = claim, spelling

    def path(self, key: str, name: str = "") -> str:
        return self._prefix + (name if key == TOP else f"{self.spelling[key]}{os.sep}{name}")

    def misspelt(self) -> list[str]:
        """The folders to rename, since their person's name changed only in letter case."""
        return [
            key
            for key, claim in self.claims.items()
            if claim.name != self.spelling[key] and not self._holds_originals(self.path(key))
        ]

    def assign(self, people: Iterable[Person], library: str, shared: set[str]) -> dict[Person, str]:
        """Each person's folder. `shared` are those in which another library has files."""
        owners = {person: _owner(person, library) for person in in_order({SEEN_ONCE, *people})}
        keys = {claim.owner: key for key, claim in self.claims.items()}
        wanted = set(owners.values())
        taken = shared | {key for key, claim in self.claims.items() if claim.owner in wanted}
        for person, owner in owners.items():
            if owner not in keys:
                name = self._free_name(title_of(person), taken)
                key = keys[owner] = fold(name)
                taken.add(key)
                if key not in self.claims:
                    name = self.spelling[key] = self._spelt(name)
                self.claims[key] = Claim(name, owner)
        return {person: keys[owner] for person, owner in owners.items()}

    def _free_name(self, title: str, taken: set[str]) -> str:
        names = (numbered(title, number) for number in count(1))
        return next(name for name in names if fold(name) not in taken and self._may_fill(name))

    def _may_fill(self, name: str) -> bool:
        if fold(name) in self.claims or fold(name) not in self._present:
            return True
        spelling = self._spelt(name)
        return self._is_usable(spelling) and not self._holds_originals(self._prefix + spelling)

    def _spelt(self, name: str) -> str:
        present = self._present.get(fold(name), [name])
        return name if name in present else present[0]

    def _is_usable(self, name: str) -> bool:
        """Absent or a real folder: what is written through a link would land outside OUT."""
        path = self._prefix + name
        return not os.path.lexists(path) or (os.path.isdir(path) and os.path.realpath(path) == path)


def check_plain(name: str) -> None:
    """A ledger may come from anywhere, and must not lead out of its folder."""
    if name in ("", ".", "..") or "\0" in name or os.path.basename(name) != name:
        raise ExportError(
            f"the export's ledger lists {name!r}, which is no file name; export elsewhere"
        )


def _owner(person: Person, library: str) -> str:
    """Libraries share the folder of a name, but a number means nothing to another library."""
    number, name = person
    return json.dumps(name or ([] if person == SEEN_ONCE else [library, number]))


def in_order(people: Iterable[Person]) -> list[Person]:
    """The unnamed go first, so that someone named "Person 2" is the one who gets a number."""
    return sorted(people, key=lambda person: (bool(person[1]), person[0]))


def title_of(person: Person) -> str:
    number, name = person
    title = "Seen once" if person == SEEN_ONCE else name_or_number(name, number, title=True)
    return folder_name(title)
