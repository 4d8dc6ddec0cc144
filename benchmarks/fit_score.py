"""Fits the same-person score, and writes its coefficients into the source.

The pairs that a grouping meets depend on the score. So each pass groups new libraries with the
score so far, notes every pair that was scored, and fits again on all pairs so far.
"""

import argparse
import json
import math
import textwrap
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from benchmarks import labelled as sets
from benchmarks.drawn import BYSTANDER, Drawn
from benchmarks.fit_libraries import KINDS, Libraries
from benchmarks.timing import print_markdown
from facefold.people import coefficients, score
from facefold.people.arrays import largest
from facefold.people.features import describe
from facefold.people.grouping import FaceSet, group_faces
from facefold.people.groups import NO_LINKS, Groups, Pairs

UNITS = 24
DECAY, RATE, BATCH = 2e-5, 0.02, 1024
PASSES = ((0.2, 3000), (0.8, 15_000), (2.5, 80_000))
"""The libraries of each pass, in multiples of `KINDS`, and the steps of the fit that follows."""
PAIRS_KEPT = 25
"""Of a library, times the root of its number of faces."""

_HEADER = '''"""The score's fitted numbers. `python -m benchmarks.fit_score` writes this file."""

# fmt: off
WEIGHTS = {
    # A feature's weight in the sum, and then in each unit.
'''


class Examples(NamedTuple):
    inputs: np.ndarray
    """A row per pair."""
    same: np.ndarray
    """The chance that a face of one side and a face of the other are one person."""
    weight: np.ndarray
    kind: np.ndarray

    @classmethod
    def joined(cls, several: list["Examples"]) -> "Examples":
        return cls._make(map(np.concatenate, zip(*several, strict=True)))

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples._make(column[rows] for column in self)


class Recorder:
    """Stands in for `score.log_odds` while one library is grouped."""

    def __init__(self, library: Drawn, network: score.Network) -> None:
        self.library, self.network = library, network
        self.examples: list[Examples] = []
        self.odds: list[np.ndarray] = []
        self.keys: list[np.ndarray] = []

    def __call__(self, groups: Groups, pairs: Pairs) -> np.ndarray:
        if not len(pairs.a):
            return np.empty(0, np.float32)
        inputs = np.hstack([score.inputs_of(block) for block in describe(groups, pairs)])
        odds = self.network(inputs)
        same, known = self._truth(groups, pairs)
        small, large = groups.size[pairs.a], groups.size[pairs.b]
        # What counts is each group's best offer, and more so for large groups. The first step
        # scores far more pairs than the others, and acts only on the obvious ones.
        order = np.lexsort((-odds, pairs.a))
        rank = np.empty(len(odds), np.int64)
        rank[order] = np.arange(len(odds)) - np.searchsorted(pairs.a[order], pairs.a[order])
        weight = np.array([1, 0.4, 0.4, 0.1])[rank.clip(max=3)] * (1 if self.examples else 0.15)
        weight *= np.sqrt(2 * small * large / (small + large)).clip(max=4)

        name = largest(groups.faces.key, groups.label, len(groups), 0) * 4099 + groups.size
        self.keys.append((name[pairs.a] * 2**31 + name[pairs.b])[known])
        self.odds.append(odds[known])
        self.examples.append(Examples(inputs.T, same, weight, 0 * rank).take(known))
        return odds

    def sample(self, rng: np.random.Generator) -> Examples:
        """Doubtful pairs are likelier to be kept, and weigh less for it."""
        examples, odds = Examples.joined(self.examples), np.concatenate(self.odds)
        _, which, met = np.unique(np.concatenate(self.keys), False, True, True)
        weight, faces = examples.weight / met[which], len(self.library.faces)
        chance = weight * (np.exp(-0.35 * (abs(odds) - 2).clip(min=0)) + 0.03)
        chance = (chance * PAIRS_KEPT * faces**0.5 / chance.sum()).clip(max=1)
        examples = examples._replace(weight=weight / chance * faces**-0.4)
        return examples.take(rng.random(len(chance)) < chance)

    def _truth(self, groups: Groups, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        truth = self.library.truth[groups.faces.key]
        label = groups.label[truth != BYSTANDER]
        person = np.unique(truth[truth != BYSTANDER], return_inverse=True)[1]
        labelled = np.bincount(label, minlength=len(groups))
        shape = len(groups), person.max() + 1
        shares = sparse.csr_array((1 / labelled[label], (label, person)), shape)
        same = (shares[pairs.a] * shares[pairs.b]).sum(axis=1)
        mostly = 2 * labelled > groups.size
        known = mostly[pairs.a] & mostly[pairs.b]
        if len(truth) < 400:
            # Bystanders have no labels. In a small library they are strangers, unless very alike.
            least = np.where(labelled[pairs.b], 0.75, 0.5)
            known |= (labelled[pairs.a] == 0) & (groups.mean_distance(pairs) > least)
        return same, known


def feature_names() -> list[str]:
    faces, rows = FaceSet.of(np.eye(2)), np.arange(2)
    groups = Groups(faces, rows, faces.person, NO_LINKS, 1)
    [features] = describe(groups, Pairs(rows[:1], rows[1:], np.ones(1, np.float32)))
    return [*features, "constant"]


def first_guess() -> score.Network:
    guess = {"unexplained likeness": 14, "nearest faces": -8, "quality of a": 1.5, "constant": -2}
    weights = np.array([[guess.get(name, 0)] for name in feature_names()], np.float32)
    return score.Network(weights, np.empty(0, np.float32))


def examples_of(libraries: Libraries, network: score.Network, scale: float) -> Examples:
    rng, found = np.random.default_rng(round(10 * scale)), []
    for number, (kind, (draws, _, _)) in enumerate(KINDS.items()):
        for _ in range(math.ceil(draws * scale)):
            library = libraries.draw(kind, rng)
            recorder = Recorder(library, network)
            faces = replace(library.faces, key=np.arange(len(library.faces)))
            # Joining too readily shows the fit what follows a mistake.
            join = score.JOIN - rng.exponential(0.6)
            with mock.patch.multiple(score, log_odds=recorder, JOIN=join):
                group_faces(faces, library.match_distance)
            if sum(map(len, recorder.odds)):
                some = recorder.sample(rng)
                found.append(some._replace(kind=some.kind + number))
    return Examples.joined(found)


def balanced(examples: Examples) -> np.ndarray:
    """Weights that give each kind of library its share."""
    _, shares, strangers = np.array(list(KINDS.values())).T
    weight = examples.weight * (shares / np.bincount(examples.kind, examples.weight))[examples.kind]
    weight *= np.where(examples.same < 0.5, strangers[examples.kind], 1)
    return weight / weight.sum()


def fit(examples: Examples, steps: int, seed: int = 0) -> score.Network:
    """Least cross-entropy by Adam, with weight decay on standardised features."""
    mean, deviation = examples.inputs.mean(axis=0), examples.inputs.std(axis=0)
    mean[-1], deviation[-1] = 0, 1
    inputs, same = (examples.inputs - mean) / deviation, examples.same.astype("f4")
    rng = np.random.default_rng(seed)
    numbers = rng.normal(0, 0.15, UNITS + len(mean) * (UNITS + 1)).astype("f4")
    weights, units = numbers[UNITS:].reshape(len(mean), -1), numbers[:UNITS]
    drawn = np.repeat(np.arange(len(same)), rng.multinomial(20 * len(same), balanced(examples)))
    speed, scale = np.zeros_like(numbers), np.full_like(numbers, 1e-3)
    for step in range(steps):
        rows = drawn[rng.integers(len(drawn), size=BATCH)]
        batch = inputs[rows].T
        sums = weights.T @ batch
        hidden = np.tanh(sums[1:])
        sums[0] = slope = (special.expit(sums[0] + units @ hidden) - same[rows]) / BATCH
        sums[1:] = (1 - hidden**2) * units[:, None] * slope
        gradient = np.concatenate([hidden @ slope, (batch @ sums.T).ravel()]) + 2 * DECAY * numbers
        speed += 0.1 * (gradient - speed)
        scale += 0.002 * (gradient**2 - scale)
        numbers -= RATE * (1 - step / steps) ** 2 * speed / np.sqrt(scale + 1e-12)
    weights /= deviation[:, None]
    weights[-1] -= mean @ weights
    return score.Network(weights.round(3), units.round(3))


def fitted(options: argparse.Namespace, left_out: int | None) -> tuple[score.Network, Examples]:
    """Without the people of the fold `left_out`. Also returns the pairs that it was fitted on."""
    packs, network = [Libraries(options, pack, left_out) for pack in options.packs], first_guess()
    found: list[Examples] = []
    for scale, steps in PASSES:
        with ProcessPoolExecutor(len(packs), initializer=threadpool_limits, initargs=(1,)) as pool:
            found += pool.map(partial(examples_of, network=network, scale=scale), packs)
        with threadpool_limits(1):
            network = fit(examples := Examples.joined(found), steps)
    return network, examples


def calibration(network: score.Network, examples: Examples) -> Iterator[list[str]]:
    """What share of the pairs that are given each chance are one person, in each kind."""
    chance = special.expit(network(examples.inputs.T))
    band = np.digitize(chance, [0.02, 0.1, 1 / 3, 5 / 8, 0.9, 0.98])
    chosen = {"all": examples.kind >= 0} | {k: examples.kind == n for n, k in enumerate(KINDS)}
    for kind, rows in chosen.items():
        same = np.bincount(band[rows], (examples.weight * examples.same)[rows], 7)
        shares = same / np.bincount(band[rows], examples.weight[rows], 7)
        yield [kind, *(f"{share:.1%}" for share in shares)]


def source_of(network: score.Network) -> str:
    def row(numbers: np.ndarray) -> str:
        text = "(" + ", ".join(f"{number:.3f}" for number in numbers) + ")"
        return textwrap.fill(text, 90, subsequent_indent=" " * 9)

    rows = zip(feature_names(), network.weights, strict=True)
    weights = "".join(f"    {json.dumps(name)}:\n        {row(values)},\n" for name, values in rows)
    return f"{_HEADER}{weights}}}\nUNITS = {row(network.units)}\n"


def main() -> None:
    network, examples = fitted(sets.parser(__doc__).parse_args(), None)
    Path(coefficients.__file__).write_text(source_of(network), encoding="utf-8")
    bands = ["under 2%", "to 10%", "to 1/3", "to 5/8", "to 90%", "to 98%", "over"]
    print_markdown(["Pairs given a chance of", *bands], calibration(network, examples))


if __name__ == "__main__":
    main()
