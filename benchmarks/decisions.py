"""Each decision, and `find`, through `Library` at two sizes of library.

    python -m benchmarks.decisions [--sizes 10000 200000] [--keep DIR]

Descriptors are synthetic. The people acted on have the same size in both libraries, except in the
rows about the largest person. The libraries take turns, and each figure is a median.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.libraries import synthetic_library
from benchmarks.timing import print_markdown, timed
from facefold import Library

TYPICAL = 20


def actions(library: Library) -> dict[str, Callable[[], object]]:
    everyone = library.people()
    a, b = (p.id for p in sorted(everyone, key=lambda p: abs(p.faces - TYPICAL))[:2])
    largest = max(everyone, key=lambda person: person.faces).id
    faces = [face.id for face in library.faces(a, limit=5)]
    photo = library.folder / "photo.jpg"
    return {
        "name": lambda: library.name(a, "Typical"),
        "name the largest person": lambda: library.name(largest, "Largest"),
        "merge": lambda: library.merge(a, b),
        "merge into the largest person": lambda: library.merge(a, largest),
        "split 5 faces": lambda: library.split(faces),
        "assign 5 faces": lambda: library.assign(b, faces),
        "reject 5 faces": lambda: library.reject(faces),
        "ignore 5 faces": lambda: library.ignore(faces),
        "ignore the largest person": lambda: library.ignore_person(largest),
        "not the same person": lambda: library.keep_apart(a, b),
        "draw a face": lambda: library.draw(photo, (100, 100, 200, 200), a),
        "find": lambda: library.find(a),
        "find, with the largest person": lambda: library.find([a, largest], without=b),
        "next suggestion": lambda: library.suggestions(1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 200_000])
    parser.add_argument("--repeats", type=int, default=31)
    parser.add_argument("--keep", type=Path, help="build the libraries here, once")
    options = parser.parse_args()
    with ExitStack() as stack:
        base = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        libraries = [
            stack.enter_context(Library(synthetic_library(base, size))) for size in options.sizes
        ]
        work = [actions(library) for library in libraries]
        seconds = defaultdict(lambda: ([], []))
        for label in work[0]:
            for _ in range(options.repeats):
                for side, library in enumerate(libraries):
                    seconds[label][side].append(timed(work[side][label])[0])
                    if library.history(1):
                        seconds["undo, of all these"][side].append(timed(library.undo)[0])
    medians = {
        label: [1000 * statistics.median(s) for s in pair] for label, pair in seconds.items()
    }
    print_markdown(
        ["", *(f"{size:,} faces, ms" for size in options.sizes), "ratio"],
        ([label, small, large, large / small] for label, (small, large) in medians.items()),
    )


if __name__ == "__main__":
    main()
