import io

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from facefold.errors import InputError

GENERAL = "%%MatrixMarket matrix coordinate real general\n"
MATRIX = np.array([[0, 2, 0.5], [2, 7, 0], [0.5, 0, 0]])


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("form", [sparse.coo_array, np.asarray])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_what_scipy_writes(read, form, symmetry):
    matrix = MATRIX if symmetry == "symmetric" else np.triu(MATRIX)
    stream = io.BytesIO()
    mmwrite(stream, form(matrix), symmetry=symmetry, comment="a note")
    network = read(stream.getvalue(), "m.mtx", likely="edges")
    assert network.adjacency().toarray().tolist() == matrix.tolist()


def test_pattern_keeps_nodes_without_edges(read):
    network = read(GENERAL.replace("real", "pattern") + "4 4 1\n1 2\n")
    assert (network.names.tolist(), network.edges.nnz) == ([1, 2, 3, 4], 1)
    assert read(GENERAL + "4 4 0\n").edges.shape == (4, 4)


def test_a_decimal_comma_is_not_cut_off(edges):
    assert edges(GENERAL + "2 2 1\n1 2 0,5\n") == [(1, 2, 0.5)]


def test_one_triangle_under_a_count_of_both(edges, notes):
    assert edges(GENERAL + "3 3 4\n1 2 1\n2 3 5\n") == [(1, 2, 1), (2, 1, 1), (2, 3, 5), (3, 2, 5)]
    assert "line 2 declares 4 entries and 2 follow" in notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GENERAL + "3 3 4\n1 2 1\n3 2 1\n", "line 2 declares 4 entries, but 2 follow"),
        (GENERAL + "3 3 1\n1 2 1\n2 3 1\n", "line 2 declares 1 entries, but 2 follow"),
        (GENERAL + "%\n3 3 1\n0 2 1\n", "line 4: 0 is not a node from 1 to 3"),
        (GENERAL + "3 3 1\n1 2 nan\n", "line 3: .* not a finite number"),
        (GENERAL + "3 4 1\n1 2 1\n", "line 2: a graph's matrix is square"),
        (GENERAL + "9000000000 9000000000 1\n1 2 1\n", "line 2: the size must be"),
        (GENERAL + "three\n1 2 1\n", "line 2 is not as Matrix Market has it"),
        (GENERAL.replace("real", "fuzzy") + "3 3 1\n1 2 1\n", "line 1 is not as Matrix Market"),
        (GENERAL.replace("real", "complex") + "3 3 1\n1 2 1 1\n", "line 1: a complex"),
        ("3 3 1\n1 2 1\n", "line 1 is not as Matrix Market"),
    ],
)
def test_faulty_matrix_market(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "m.mtx")


def test_square_tables(edges):
    assert edges("0,1,0\n0,0,2\n3,0,0\n") == [(1, 2, 1), (2, 3, 2), (3, 1, 3)]
    saved = "".join(" ".join(f"{x:.18e}" for x in row) + "\n" for row in np.eye(3, k=2))
    assert edges(saved) == [(1, 3, 1)]
    assert edges(",a,b\na,1,2\nb,0,0\n") == [("a", "a", 1), ("a", "b", 2)]
    with pytest.raises(InputError, match="line 2: this row is named 'b', and its column 'a'"):
        edges(",a,b\nb,1,2\na,0,0\n", kind="matrix")
    with pytest.raises(InputError, match="line 2: this row is named 'a', and its column 'A'"):
        edges(",A,B\na,1,2\nb,0,0\n")
    with pytest.raises(InputError, match="line 2: column 1 is empty"):
        edges(",a,b\n,-,-\na,1,2\nb,0,0\n", likely="edges")


def test_npy(read, edges):
    rows = np.array([[5, 7], [7, 9], [9, 5]])
    assert read(npy(rows), "a.npy").values.tolist() == rows.tolist()
    assert edges(npy(rows), "a.npy", likely="edges") == [(5, 7, 1), (7, 9, 1), (9, 5, 1)]
    assert edges(npy(MATRIX), "a.npy", kind="matrix")[0] == (0, 1, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(MATRIX), "may be points or a graph"),
        (npy([[1, 2], [3, 4], [np.nan, 1]]), "row 2 holds NaN"),
        (npy(np.ones((2, 2, 2))), "not a table of numbers"),
        (npy(np.array([{}], object)), "not a .npy file of numbers"),
        (npy(MATRIX)[:-8], "not a .npy file of numbers"),
        (npy(MATRIX).replace(b"}  ", b"} ]"), "not a .npy file of numbers"),
        (b"", "not a .npy file of numbers"),
    ],
)
def test_faulty_npy(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "a.npy")
