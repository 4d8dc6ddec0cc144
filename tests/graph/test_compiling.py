import doctest
import importlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from llvmlite import binding, ir

from facefold import graph
from facefold.errors import InputError
from facefold.graph._threads import Threads, thread_count
from facefold.graph.neighbors import dot_products

# Searches, votes, and prints a digest of the result.
DIGEST = """
import zlib
import numpy as np
from facefold.graph import affinities, neighbor_graph, whispers
vectors = np.random.default_rng(0).standard_normal((6500, 40), np.float32)
edges = neighbor_graph(vectors, k=5)
print(zlib.crc32(edges.indices), zlib.crc32(whispers(affinities(edges)).labels))
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


PROCESSORS = {
    "generic": "",
    "haswell": "avx avx2 fma",
    "alderlake": "avx avx2 fma avxvnni",
    "skylake-avx512": "avx avx2 fma avx512f avx512bw",
}
HOST = binding.get_host_cpu_features()
RUNNABLE = [(cpu, needs) for cpu, needs in PROCESSORS.items() if all(map(HOST.get, needs.split()))]


@pytest.mark.parametrize("cpu, features", RUNNABLE)
def test_other_processors_compute_the_same(cpu, features, tmp_path, capsys):
    exec(DIGEST, {})
    listed = ",".join(f"+{feature}" for feature in features.split())
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": listed}
    assert python(DIGEST, NUMBA_CACHE_DIR=str(tmp_path), **target) == capsys.readouterr().out


def test_the_hand_written_loop_compiles_for_apple_processors(monkeypatch):
    instruction, width = dot_products._INSTRUCTIONS["+dotprod"]
    monkeypatch.setattr(dot_products, "_INSTRUCTION", instruction)
    monkeypatch.setattr(dot_products, "_WIDTH", width)
    monkeypatch.setattr(dot_products, "_REGISTERS", 4)
    monkeypatch.setattr(dot_products, "_SUMS", ir.VectorType(ir.IntType(32), width))
    module, address = ir.Module(), ir.IntType(64)
    points, starts = (ir.ArrayType(ir.IntType(bits), dot_products.ROWS) for bits in (64, 32))
    signature = ir.FunctionType(ir.VoidType(), [address, points, starts, *[address] * 3])
    function = ir.Function(module, signature, "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    dot_products._emit_tile(builder, *function.args)
    builder.ret_void()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("arm64-apple-macos").create_target_machine("apple-m1")
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    assert machine.emit_assembly(parsed).count("sdot") == dot_products.ROWS * dot_products.LANES / 4


def test_a_second_process_compiles_nothing_and_imports_only_what_it_needs():
    graph.pagerank([[1.0]])
    code = """
import sys
import facefold.graph
assert "numba" not in sys.modules and "scipy" not in sys.modules
with facefold.graph.announce_compiling(sys.exit):
    facefold.graph.pagerank([[1.0]])
print(*{"networkx", "rapidfuzz", "sklearn", "scipy.spatial", "scipy.ndimage"} & set(sys.modules))
"""
    output = python(code, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in output and "data saved" not in output
    assert output.splitlines()[-1] == ""


def test_a_small_search_loads_neither_numba_nor_scipy():
    code = """
import sys
import numpy as np
from facefold.graph import announce_compiling, nearest
vectors = np.random.default_rng(0).random((100_000, 16), np.float32)
with announce_compiling(sys.exit):
    assert nearest(vectors, 3, queries=vectors[:300])[0][:, 0].tolist() == list(range(300))
    nearest(vectors[:2000], 3)
print(*{"numba", "scipy"} & set(sys.modules))
"""
    assert python(code).strip() == ""


def test_compiling_is_announced_once():
    messages = []
    graph.pagerank([[1.0]])
    with graph.announce_compiling(messages.append):
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert len(messages) == 1


def test_an_error_in_any_thread_reaches_the_caller(on_threads):
    def work():
        with Threads(worthwhile=True) as threads:
            assert threads.map(abs, range(-50, 0)) == list(range(50, 0, -1))
            with pytest.raises(ZeroDivisionError):
                threads.map(lambda job: 1 / job, range(-50, 50))

    on_threads(work)


def test_the_number_of_threads_is_numbas(monkeypatch):
    assert thread_count() == numba.config.NUMBA_NUM_THREADS
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    assert thread_count() == 3
    monkeypatch.setenv("NUMBA_NUM_THREADS", "0")
    with pytest.raises(InputError, match="NUMBA_NUM_THREADS"):
        thread_count()


@pytest.mark.usefixtures("either_search")
def test_python_threads_may_call_at_once():
    def work(seed):
        vectors = np.random.default_rng(seed % 2).standard_normal((1500, 16), np.float32)
        distances = graph.neighbor_graph(vectors, k=5)
        labels = graph.whispers(graph.affinities(distances)).labels
        segments = graph.felzenszwalb(distances, scale=1)
        return np.r_[labels, segments, graph.pagerank(distances).scores].tolist()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [work(0), work(1)] * 3


def test_every_name_resolves_and_the_docstring_examples_hold():
    homes = {getattr(graph, name).__module__ for name in dir(graph)} - {"typing"}
    runs = [doctest.testmod(importlib.import_module(home)) for home in homes]
    assert sum(run.failed for run in runs) == 0 < sum(run.attempted for run in runs)
    assert not hasattr(graph, "page_rank")
