"""Reading an edge list, beside ranking it and beside other readers.

    python -m benchmarks.reading [--edges 10000000] [--forms numbered named] [--folder DIR]

Needs pandas (`uv run --with pandas`). Each reader ends with a CSR array of the graph. The
files are kept in --folder if one is given.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.timing import print_markdown, timed
from facefold.datafiles import Hints, read_data
from facefold.graph import pagerank

FORMS = ("numbered", "weighted", "named")


def write_edges(path, edges, form):
    """Ten edges a node, in no order, with a power law of in-degrees."""
    random = np.random.default_rng(0)
    nodes = edges // 10
    sources = random.integers(nodes, size=edges)
    targets = random.permutation(nodes)[(nodes * random.random(edges) ** 3).astype(int)]
    line = {"numbered": "{}\t{}\n", "weighted": "{}\t{}\t{}\n", "named": "n{}\tn{}\n"}[form]
    columns = sources, targets, random.random(edges).round(4)
    with path.open("w") as stream:
        stream.writelines(map(line.format, *(column.tolist() for column in columns)))


def with_facefold(path):
    return read_data(path, Hints(likely="edges")).adjacency()


def with_pandas(path):
    import pandas

    table = pandas.read_csv(path, sep="\t", header=None)
    ends, names = pandas.factorize(pandas.concat([table[0], table[1]]))
    weights = table[2] if 2 in table else np.ones(len(table))
    return sparse.csr_array((weights, tuple(ends.reshape(2, -1))), shape=(len(names),) * 2)


def measure(path, form):
    reading, adjacency = timed(lambda: with_facefold(path), 1)
    ranking, _ = timed(lambda: pagerank(adjacency), 3)
    peer, theirs = timed(lambda: with_pandas(path), 1)
    assert (theirs.shape, theirs.nnz) == (adjacency.shape, adjacency.nnz)
    megabytes = round(path.stat().st_size / 1e6)
    return form, megabytes, reading, ranking, reading / ranking, peer, peer / reading


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small = Path(scratch, "small.tsv")
        write_edges(small, 1000, "weighted")
        with_pandas(small)  # So that no import or compilation is timed.
        pagerank(with_facefold(small))
        folder = arguments.folder or Path(scratch)
        paths = {form: folder / f"{form}-{arguments.edges}.tsv" for form in arguments.forms}
        for form, path in paths.items():
            if not path.exists():
                write_edges(path, arguments.edges, form)
        print_markdown(
            ("File", "MB", "Read, s", "Rank, s", "Read / rank", "pandas, s", "pandas / facefold"),
            (measure(path, form) for form, path in paths.items()),
        )


if __name__ == "__main__":
    main()
