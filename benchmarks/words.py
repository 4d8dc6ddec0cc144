"""How the time to cluster words grows with their number, beside RapidFuzz's all pairs.

The words are made of syllables, some far commoner than others, and a third are misspellings.
`--file` takes random lines of a dictionary instead.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from benchmarks.timing import print_markdown, timed
from facefold.clustering import ClusterSettings, cluster_data
from facefold.datafiles.data import Words
from facefold.graph import string_graph


def make_words(count: int) -> list[str]:
    random, words = np.random.default_rng(0), {}
    parts = [a + b + c for a in "tnsrlcdmpbgfhvwk" for b in "eaiou" for c in ("", *"nrslt")]
    odds = 1 / (10 + np.arange(len(parts)))
    for row in random.choice(parts, (2 * count, 4), p=odds / odds.sum()).tolist():
        word = "".join(row[: random.integers(2, 5)])
        words[word] = None
        if random.random() < 0.5:
            at = random.integers(len(word))
            words[word[:at] + chr(random.integers(97, 123)) + word[at + 1 :]] = None
    return list(words)[:count]


def measure(words: list[str]) -> Iterator[object]:
    seconds, graph = timed(lambda: string_graph(words, radius=2), 2)
    yield from (f"{len(words):,}", f"{graph.nnz // 2:,}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "words.txt").write_text("\n".join(words), "utf-8")
        command = [sys.executable, "-m", "facefold", "cluster", f"{folder}/words.txt", "--csv"]
        yield timed(lambda: subprocess.run(command, check=True, capture_output=True), 2)[0]
    yield timed(lambda: cluster_data(Words(np.array(words, object)), ClusterSettings()), 2)[0]
    yield seconds
    # Half of all pairs would do, and 500 rows of them are timed.
    pairs = {"scorer": Levenshtein.distance, "score_cutoff": 2, "workers": -1, "dtype": np.uint8}
    yield timed(lambda: cdist(words[:500], words, **pairs))[0] * len(words) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", nargs="+", type=int, default=[6000, 60_000])
    parser.add_argument("--file", type=Path)
    options = parser.parse_args()
    if options.file:
        words = (
            np.random.default_rng(0).permutation(options.file.read_text("utf-8").split()).tolist()
        )
    else:
        words = make_words(max(options.counts))
    print_markdown(
        ("Words", "Edges", "`facefold cluster`", "`cluster_data`", "`string_graph`", "RapidFuzz"),
        (list(measure(words[:count])) for count in options.counts),
    )


if __name__ == "__main__":
    main()
