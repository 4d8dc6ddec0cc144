"""What the first call of a graph method costs in a new process, before and after it is cached."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.timing import print_markdown, timed

CALLS = {
    "importing Numba and SciPy alone": "import numba, scipy.sparse",
    "`neighbor_graph`": "graph.neighbor_graph(np.random.rand(7000, 9).astype('f4'), k=2)",
    "`whispers`": "graph.whispers(np.ones((9, 9)))",
    "`pagerank`": "graph.pagerank(np.ones((9, 9)))",
    "`felzenszwalb`": "graph.felzenszwalb(np.ones((9, 9)), scale=1)",
}


def measure(name: str) -> tuple[str, float, float]:
    code = f"import numpy as np; from facefold import graph; {CALLS[name]}"
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, [sys.executable, "-c", code], env=environment, check=True)
        return name, timed(run)[0], timed(run, 2)[0]


if __name__ == "__main__":
    print_markdown(("whole process", "first ever s", "cached s"), map(measure, CALLS))
