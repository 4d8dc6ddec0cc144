"""Names that have no box: keywords, and lists of the people in a photo. Reading and writing."""

import re
from collections.abc import Iterable, Iterator, Sequence

from facefold.photos import xmp
from facefold.records import Mention

_PEOPLE, _FLAT = "Iptc4xmpExt:PersonInImage", "dc:subject"
_OTHERS_PEOPLE = ("mediapro:People", "expressionmedia:People")
_TREES = {"digiKam:TagsList": "/", "lr:hierarchicalSubject": "|"}
"""Keywords as paths, and what separates their steps."""
_OTHERS_TREES = {"MicrosoftPhoto:LastKeywordXMP": "/", "mediapro:CatalogSets": "|"}
_MARKS = "facefold:Keywords"

_BRANCH = "People"
_BRANCH_OF_PEOPLE = re.compile(
    r"people|persons?|faces|family|friends|who|personen|leute|familie|personnes|famille|personas"
    r"|persone|pessoas|personer|mensen|henkilöt|osoby|lidé|люди|人物|人员|사람",
    re.IGNORECASE,
)
_LIKE_A_NAME = re.compile(r"[^\W\d_]+(?:[ .'\u2019-]+[^\W\d_]+){0,3}\.?")
_MOST_MENTIONS = 100


def mentions_in(rdf: xmp.Element) -> list[Mention]:
    """What other programs put there. Our own words would only come back as suggestions."""
    ours = _marks(rdf)
    found = [
        Mention(name, True)
        for field in (_PEOPLE, *_OTHERS_PEOPLE)
        for name in _theirs(rdf, field, ours)
    ]
    filed: set[str] = set()
    for path in _their_paths(rdf, ours):
        if any(_BRANCH_OF_PEOPLE.fullmatch(step) for step in path[:-1]):
            found.append(Mention(path[-1], True))
        if len(path) > 1:
            filed.update(path)
    for info in xmp.properties(rdf, "MP:RegionInfo"):
        for item in xmp.items(xmp.child(info, "MPRI:Regions")):
            if not xmp.text(item, "MPReg:Rectangle"):
                found.append(Mention(xmp.text(item, "MPReg:PersonDisplayName"), True))
    return found + bare_keywords(word for word in _theirs(rdf, _FLAT, ours) if word not in filed)


def bare_keywords(words: Iterable[str]) -> list[Mention]:
    """Those that could be a name. Nothing says that they are."""
    return [Mention(word, False) for word in words if _LIKE_A_NAME.fullmatch(word)]


def distinct(mentions: Iterable[Mention]) -> list[Mention]:
    """Each name once, as sure as anything said it."""
    best: dict[str, Mention] = {}
    for name, is_person in sorted(mentions, key=lambda each: not each.is_person):
        if name and not _BRANCH_OF_PEOPLE.fullmatch(name):
            best.setdefault(name.casefold(), Mention(name, is_person))
    return list(best.values())[:_MOST_MENTIONS]


def write_names(rdf: xmp.Element, names: Sequence[str]) -> None:
    """Have every list hold these names, and no other that we put there."""
    before = _marks(rdf)
    paths = _their_paths(rdf, before)
    steps = {step for path in paths for step in path}
    paths += [(word,) for word in _theirs(rdf, _FLAT, before) if word not in steps]
    written = set()
    for field in (_FLAT, _PEOPLE, *_TREES):
        theirs, wanted = _theirs(rdf, field, before), list(names)
        if (separator := _TREES.get(field)) and names:
            leaves = {path.rpartition(separator)[2] for path in theirs}
            # Programs read only the first list that they find, so a new one must hide no keyword.
            carried = [] if theirs else paths
            leaves |= {path[-1] for path in carried}
            ours = [(_BRANCH, name) for name in names if name not in leaves]
            wanted = [
                separator.join(step.replace(separator, "-") for step in path)
                for path in (*carried, *ours)
            ]
        wanted = [word for word in dict.fromkeys(wanted) if word not in theirs]
        written |= {f"{field}={word}" for word in wanted}
        xmp.set_words(
            rdf, field, [*theirs, *wanted], "Seq" if field == "digiKam:TagsList" else "Bag"
        )
    xmp.set_words(rdf, _MARKS, sorted(written))


def _marks(rdf: xmp.Element) -> set[str]:
    return set(xmp.words(rdf, _MARKS))


def _theirs(rdf: xmp.Element, field: str, ours: set[str]) -> list[str]:
    return [word for word in xmp.words(rdf, field) if f"{field}={word}" not in ours]


def _their_paths(rdf: xmp.Element, ours: set[str]) -> list[tuple[str, ...]]:
    def paths() -> Iterator[tuple[str, ...]]:
        for field, separator in (_TREES | _OTHERS_TREES).items():
            for path in _theirs(rdf, field, ours):
                yield tuple(step.strip() for step in path.split(separator))

    return list(dict.fromkeys(paths()))
