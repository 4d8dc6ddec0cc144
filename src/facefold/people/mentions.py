"""Which group a name without a box belongs to: the one that it keeps appearing with.

A baby is in every photo with its mother, so both names appear with both. The best fitting pair is
therefore settled first, and explains its name in those photos for everyone else.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_CLOSE = 0.1
"""Two pairs whose fits are within this of each other cannot be told apart."""


class _Demands(NamedTuple):
    photos: int
    of_the_group: float
    """The share of the group's photos with any names that have this one."""
    of_the_name: float
    """The share of the name's photos that show this group. A child is often several groups."""


_OF_A_PERSON = _Demands(2, 0.6, 0.0)
_OF_A_KEYWORD = _Demands(3, 0.6, 0.8)  # It may be "Beach".


class Fit(NamedTuple):
    person: int
    name: str
    photos: frozenset[int]
    """Those with both."""
    among: int
    """The person's photos that have any names."""


def likely_names(
    mentions: Iterable[tuple[int, str, bool]],
    appearances: Iterable[tuple[int, int | None]],
    named: Mapping[int, str],
) -> list[Fit]:
    """A name for each unnamed person who clearly has one, the best supported first.

    `mentions` are a photo, a name, and whether it is surely a person's. `appearances` are a photo
    and the person of a face in it, if any. Names are compared as they are given.
    """
    names_in: dict[int, set[str]] = defaultdict(set)
    of_people = set(named.values())
    for photo, name, is_person in mentions:
        names_in[photo].add(name)
        if is_person:
            of_people.add(name)
    shown = {(photo, person) for photo, person in appearances if photo in names_in}
    with_person = Counter(person for _, person in shown)
    with_name = Counter(name for photo in {photo for photo, _ in shown} for name in names_in[photo])
    explained = {(photo, named[person]) for photo, person in shown if person and person in named}
    together: dict[tuple[int, str], set[int]] = defaultdict(set)
    for photo, person in shown:
        if person is not None and person not in named:
            for name in names_in[photo]:
                together[person, name].add(photo)

    def support(person: int, name: str) -> frozenset[int]:
        """Empty if it is not enough."""
        photos = frozenset(p for p in together[person, name] if (p, name) not in explained)
        count, wanted = len(photos), _OF_A_PERSON if name in of_people else _OF_A_KEYWORD
        least = (wanted.of_the_group * with_person[person], wanted.of_the_name * with_name[name])
        return photos if count >= max(wanted.photos, *least) else frozenset()

    def fit(pair: tuple[int, str]) -> float:
        both = len(together[pair])
        return (pair[1] in of_people) + both / (with_person[pair[0]] + with_name[pair[1]] - both)

    pairs = sorted((pair for pair in together if support(*pair)), key=lambda p: (-fit(p), p))
    rivals: dict[int | str, list[tuple[int, str]]] = defaultdict(list)
    for pair in pairs:
        for side in pair:
            rivals[side].append(pair)
    found: dict[int, Fit] = {}
    for person, name in pairs:
        if person in found or not (photos := support(person, name)):
            continue
        is_open = any(
            other != (person, name)
            and other[0] not in found
            and fit(other) > fit((person, name)) - _CLOSE
            and 2 * len(photos & support(*other)) > len(photos)
            for other in (*rivals[person], *rivals[name])
        )
        if not is_open:
            found[person] = Fit(person, name, photos, with_person[person])
            explained.update((photo, name) for photo in photos)
    return sorted(found.values(), key=lambda each: (-len(each.photos), each.person))
