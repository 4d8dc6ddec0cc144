"""The libraries that the score is fitted on: every kind that users have and the sets allow."""

import argparse
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.drawn import BYSTANDER, Drawn, Source
from facefold.people.faces import NOBODY, FaceSet


class Kind(NamedTuple):
    draws: int
    share: float
    """Of the weight of all pairs."""
    strangers: float
    """What a pair of different people weighs beside a pair of one person.

    The sets are no fair sample of anyone's photos. Their children are unrelated, where a family's
    are siblings, and their albums of adults hold famous look-alikes, where a family's do not.
    """


KINDS = {
    "family album": Kind(110, 20, 2.2),
    "many families": Kind(7, 7, 2),
    "children among adults": Kind(45, 24, 2.2),
    "a few huge people": Kind(12, 6, 1.5),
    "album of adults": Kind(200, 36, 0.5),
    "hundreds of people": Kind(10, 6, 0.6),
    "thousands of people": Kind(3, 28, 1.05),
    "event": Kind(10, 8, 2.5),
    "profiles": Kind(8, 11, 0.5),
    "many photos of a few": Kind(10, 5, 0.4),
    "passport photos": Kind(4, 3, 1),
    "one or two people": Kind(90, 7, 0.9),
    "enrolled among strangers": Kind(14, 9, 1.3),
    "evenly spread": Kind(60, 10, 1),
    "one person fills it": Kind(4, 3, 1),
    "one occasion each": Kind(70, 7, 1),
    "nursery": Kind(45, 12, 2),
}


class Libraries:
    """Draws them from one pack's descriptors, without the people of the fold `left_out`."""

    def __init__(self, options: argparse.Namespace, pack: str, left_out: int | None) -> None:
        self.sets = {
            name: Source(options, pack, name, spoil=name in ("fgnet", "lfw"))
            for name in ("fgnet", "lfw", "facescrub", "cfp", "orl")
        }
        if left_out is not None:
            for source in self.sets.values():
                source.leave_out(left_out)
        lfw = self.sets["lfw"].whole(np.random.default_rng(0))
        self.adults = lfw.faces.descriptors[lfw.truth != BYSTANDER]
        people = (lfw.faces.descriptors[lfw.truth == one] for one in self.sets["lfw"].labels)
        self.variations = np.concatenate([x - x.mean(axis=0) for x in people if len(x) >= 4])
        """How photos of one person differ: what new looks and shots are made from."""

    def draw(self, kind: str, rng: np.random.Generator) -> Drawn:
        if kind == "nursery" and rng.random() < 0.35:
            return _evenly_spread(rng, shared_look=True)
        if kind == "one person fills it":
            return self._filled(rng)
        if kind == "evenly spread":
            library = _evenly_spread(rng)
            return _with_confirmed_faces(library, rng) if rng.random() < 0.4 else library
        library = self._plain(kind, rng)
        if kind == "one occasion each":
            library += self._bursts(library, rng, share=1)
        elif len(library.faces) < 700 and rng.random() < 0.2:
            library += self._bursts(library, rng, share=rng.uniform(0.1, 0.6))
        if rng.random() < 0.4:
            library = self._as_another_pack(library, rng)
        library = _with_imperfect_dates(library, rng)
        if kind == "enrolled among strangers":
            library = _with_confirmed_faces(library, rng, everyone=True)
        elif rng.random() < 0.35:
            library = _with_confirmed_faces(library, rng)
        # No pack's match distance is known exactly.
        return replace(library, match_distance=library.match_distance * rng.uniform(0.91, 1.1))

    def _plain(self, kind: str, rng: np.random.Generator) -> Drawn:
        family = kind in ("family album", "many families", "children among adults", "nursery")
        dated = rng.random() < (0.5 if family else 0.25)
        born_within = int(rng.choice([5, 15, 40, 60])) if dated else None
        spoilt = 0.4 if kind == "event" else 0.3 * (rng.random() < 0.25)

        def some(name: str, least: int, most: int, **how: tuple[int, float]) -> Drawn:
            people = _between(least, most, rng)
            return self.sets[name].draw(rng, people, spoilt=spoilt, born_within=born_within, **how)

        def with_strangers(library: Drawn) -> Drawn:
            return library + some("lfw", 3, 200, having=(1, 2)) if rng.random() < 0.45 else library

        match kind:
            case "family album":
                return some("fgnet", 3, 12)
            case "many families":
                return some("fgnet", 14, 45)
            case "children among adults":
                library = some("fgnet", 4, 90) + some("lfw", 3, 300, photos=(40, 40))
                return library + some("facescrub", 1, 7) if rng.random() < 0.5 else library
            case "a few huge people":
                many = {"having": (8, np.inf), "photos": (30, 30)}
                library = some("fgnet", 3, 12) if rng.random() < 0.6 else some("lfw", 2, 10, **many)
                return with_strangers(library + self._more_photos(library, rng))
            case "album of adults":
                return some("lfw", 3, 20, having=(rng.integers(2, 4), np.inf), photos=(3, 10))
            case "hundreds of people":
                return some("lfw", 20, 600)
            case "thousands of people":
                spoilt = 0
                return some("lfw", 1000, 2000)
            case "event":
                guests = some("lfw", 30, 250, having=(2, np.inf), photos=(8, 8))
                return guests + some("lfw", 30, 250, having=(1, 1))
            case "one or two people":
                name = rng.choice(["lfw", "lfw", "fgnet", "facescrub", "orl"])
                library = some(name, 1, 2, having=(3, np.inf), photos=(_between(2, 100, rng),) * 2)
                if (library.truth != BYSTANDER).sum() >= 10 and rng.random() < 0.15:
                    library += self._more_photos(library, rng)
                return library + some("lfw", 1, 6, having=(1, 1)) if rng.random() < 0.3 else library
            case "enrolled among strangers":
                known = some("lfw", 1, 200, having=(3, np.inf), photos=(3, 12))
                return known + some("lfw", 5, 600, having=(1, 1))
            case "one occasion each":
                return some(
                    rng.choice(["lfw", "fgnet", "orl"]), 3, 15, photos=(1, rng.choice([1, 1, 2]))
                )
            case "nursery":
                earliest = self.sets["fgnet"].draw(
                    rng, _between(3, 45, rng), first=rng.integers(3, 7), born_within=born_within
                )
                return with_strangers(earliest)
            case "profiles":
                return some("cfp", 4, 130)
            case "many photos of a few":
                return with_strangers(some("facescrub", 1, 7, photos=(_between(8, 150, rng),) * 2))
        return some("orl", 3, 40, photos=(3, 10))

    def _filled(self, rng: np.random.Generator) -> Drawn:
        """Thousands of shots that vary about one person's photos, or evenly about one point."""
        library = self.sets[rng.choice(["fgnet", "facescrub"])].draw(rng, 1)
        rows = rng.choice(np.flatnonzero(library.truth != BYSTANDER), _between(1000, 9000, rng))
        faces = library.faces.descriptors[rows]
        if rng.random() < 0.5:
            faces = self._varied(self._varied(faces, rng.uniform(0.2, 0.6), rng), 0.5, rng)
        else:
            ends, noise = _unit(rng.normal(size=(2, 128))), _unit(rng.normal(size=(len(rows), 128)))
            line = _unit(ends[0] + rng.uniform(-0.6, 0.6, (len(rows), 1)) * ends[1])
            faces = line + rng.uniform(0.5, 1) * noise
            library = replace(library, match_distance=0.745)
            library = library.with_faces(quality=np.ones(len(library.faces), np.float32))
        return _made_up(library, rows, faces, np.arange(len(rows)))

    def _more_photos(self, library: Drawn, rng: np.random.Generator) -> Drawn:
        """Up to thousands for some people: new looks between their photos, in several shots."""
        people, counts = np.unique(library.truth[library.truth != BYSTANDER], return_counts=True)
        people = rng.permutation(people[counts >= 5])[: rng.integers(1, 5)]
        each, known = _between(200, 3000, rng) // len(people), library.faces.descriptors
        rows, made = [], []
        for person in people:
            own = np.flatnonzero(library.truth == person)
            looks = max(each // _between(1, 20, rng), 1)
            first = rng.choice(own, looks)
            nearby = np.argsort(-known[first] @ known[own].T, axis=1)
            second = own[nearby[np.arange(looks), rng.integers(1, 5, looks)]]
            between = _unit(known[first] + rng.random((looks, 1)) * known[second])
            look = self._varied(between, rng.uniform(0.4, 0.8), rng)
            of = rng.integers(looks, size=each)
            made.append(self._varied(look[of], rng.uniform(0.15, 0.6, (looks, 1))[of], rng))
            rows.append(first[of])
        rows = np.concatenate(rows)
        return _made_up(library, rows, np.concatenate(made), np.arange(len(rows)))

    def _bursts(self, library: Drawn, rng: np.random.Generator, share: float) -> Drawn:
        """A `share` of the photos again, nearly or quite the same, and one of them many times."""
        photo, count = library.faces.photo, library.faces.photo.max() + 1
        again = rng.geometric(rng.uniform(0.2, 0.7), count)
        again *= rng.random(count) < share
        again[rng.choice(photo)] = _between(1, 60, rng)
        rows = np.repeat(np.arange(len(photo)), again[photo])
        shot = np.arange(len(rows)) - np.searchsorted(rows, rows)
        change = rng.uniform(0, 0.55, (count, 1))[photo[rows]]
        made = self._varied(library.faces.descriptors[rows], change, rng)
        return _made_up(library, rows, made, shot * count + photo[rows])

    def _varied(
        self, faces: np.ndarray, amount: np.ndarray | float, rng: np.random.Generator
    ) -> np.ndarray:
        some = self.variations[rng.integers(len(self.variations), size=len(faces))]
        return _unit(faces + amount * some)

    def _as_another_pack(self, library: Drawn, rng: np.random.Generator) -> Drawn:
        """Descriptors that use their directions more or less evenly, and lie off centre or not."""
        sample = self.adults[:: 1 + len(self.adults) // 700]
        centre = sample.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(sample.T))
        stretch = (variances / variances.max() + 0.03) ** rng.uniform(-0.2, 0.5)
        axes = axes * stretch * rng.lognormal(0, 0.25, len(stretch))
        length = np.linalg.norm((sample - centre) @ axes, axis=1).mean()
        offset = length * rng.choice([0, 0.3, 0.6, 2.5])

        def changed(faces: np.ndarray) -> np.ndarray:
            return _unit(np.c_[(faces - centre) @ axes, np.full(len(faces), offset)])

        matching = (1 - sample @ sample.T < library.match_distance).mean()
        match_distance = float(np.quantile(1 - changed(sample) @ changed(sample).T, matching))
        library = library.with_faces(descriptors=changed(library.faces.descriptors))
        return replace(library, match_distance=match_distance)


def _evenly_spread(rng: np.random.Generator, shared_look: bool = False) -> Drawn:
    """No real faces: a model with no look-alikes but relatives, as better ones nearly are."""
    width = 128 if shared_look else int(rng.choice([32, 64, 128, 128, 512]))

    def varied(faces: np.ndarray, amount: float) -> np.ndarray:
        return _unit(faces + amount * _unit(rng.normal(size=faces.shape)))

    people = _unit(rng.normal(size=(_between(1, 60, rng), width)))
    noise, most = (1.05 if width > 64 else 0.6) * rng.uniform(0.01, 1) ** 0.5, _between(2, 600, rng)
    if shared_look:
        people = varied(people[[0] * _between(3, 50, rng)], rng.uniform(0.85, 1.4))
        noise, most = rng.uniform(0.5, 0.75), _between(5, 100, rng)
    elif rng.random() < 0.25:
        people = np.r_[people, varied(people[:2], rng.uniform(1.5, 2.5))]
    sizes = [_between(2, most, rng) for _ in people[:6]] + [
        _between(1, 12, rng) for _ in people[6:]
    ]
    truth = np.repeat(np.arange(len(people)), sizes)
    years = rng.uniform(-0.5, 0.5, (len(truth), 1)) * rng.integers(2) * (noise < 0.95)
    faces = varied(_unit(people[truth] + years * varied(0 * people, 1)[truth]), noise)
    if rng.random() < 0.3 and noise < 0.85:
        shots = rng.integers(len(truth), size=min(len(truth) * _between(1, 25, rng), 2000))
        truth, faces = truth[shots], varied(faces[shots], rng.uniform(0, 0.4))
    others = _unit(rng.normal(size=(_between(1, 500, rng) * rng.integers(2), width)))
    truth = np.r_[truth, len(people) + np.arange(len(others))]
    quality = rng.beta(4, 1.6, len(truth)) if rng.random() < 0.4 else None
    match_distance = rng.uniform(0.7, 0.8) if width > 64 else rng.uniform(0.5, 0.65)
    return Drawn(FaceSet.of(np.r_[faces, others], quality), match_distance, truth, truth[:0])


def _made_up(library: Drawn, rows: np.ndarray, descriptors: np.ndarray, photo: np.ndarray) -> Drawn:
    """New faces with the person, quality and date of those in `rows`."""
    faces = FaceSet.of(descriptors, library.faces.quality[rows], photo, library.faces.taken[rows])
    return Drawn(faces, library.match_distance, library.truth[rows], library.missed[:0])


def _with_imperfect_dates(library: Drawn, rng: np.random.Generator) -> Drawn:
    """Some libraries lack many dates, and some are prints photographed in one afternoon."""
    photo, taken, luck = library.faces.photo, library.faces.taken.copy(), rng.random()
    if luck < 0.3:
        taken[(rng.random(photo.max() + 1) < rng.random())[photo]] = np.nan
    elif luck < 0.4:
        taken[~np.isnan(taken)] = 2020
    return library.with_faces(taken=taken)


def _with_confirmed_faces(
    library: Drawn, rng: np.random.Generator, everyone: bool = False
) -> Drawn:
    """Some or all people have one face confirmed, or their earlier half, or half, or most."""
    people, counts = np.unique(library.truth[library.truth != BYSTANDER], return_counts=True)
    people = rng.permutation(people[counts > 1])
    if not everyone:
        people = people[: 1 + int(len(people) * rng.uniform(0.1, 1.6))]
    share, earliest = [(0, False), (0.5, True), (0.5, True), (0.5, False), (0.85, False)][
        rng.integers(5)
    ]
    person = np.full(len(library.faces), NOBODY)
    for number, someone in enumerate(people, 1):
        own = np.flatnonzero(library.truth == someone)
        own = own if earliest else rng.permutation(own)
        person[own[: max(1, int(share * len(own)))]] = number
    return library.with_faces(person=person, pinned=person != NOBODY)


def _between(least: int, most: int, rng: np.random.Generator) -> int:
    """As likely to be small as large."""
    return round(np.exp(rng.uniform(np.log(least), np.log(most))))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
