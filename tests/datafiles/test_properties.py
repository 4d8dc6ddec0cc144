import contextlib
import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facefold.datafiles import Hints, layout
from facefold.datafiles.formats import read_any_text
from facefold.errors import InputError
from facefold.records import quiet

NAMES = st.text("abé7 ,;\"'=", min_size=1, max_size=20).map(lambda name: f"n{name}x")
WEIGHTS = st.floats(0, 1e12)
PIECES = st.sampled_from([*'012 \t\n\n,;.-"#%ea', "nan", "from", "to", "1e5", "\u2003", "é"])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@settings(max_examples=100)
@given(
    st.lists(st.tuples(NAMES, NAMES, WEIGHTS), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["", "# note\n", "A title\n\n"]),
)
def test_what_a_csv_writer_wrote_comes_back(edges, separator, quoting, preamble):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([("source", "target", "weight"), *edges])
    network = read_any_text(preamble + stream.getvalue(), ".csv", Hints(exact_names=True), quiet)
    ends = (network.names[nodes] for nodes in network.edges.coords)
    assert list(zip(*ends, network.edges.data, strict=True)) == edges


@settings(max_examples=300)
@given(
    st.sampled_from(["", "", BANNER, BANNER + "2 2 1\n"]),
    st.lists(PIECES, max_size=30).map("".join),
    st.sampled_from([None, "edges", "adjacency", "matrix", "points", "words"]),
)
def test_any_text_gives_data_or_an_input_error(start, text, kind):
    with contextlib.suppress(InputError):
        assert len(read_any_text(f"{start}{text}\n", ".txt", Hints(kind), quiet).names)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"1a-.\n\t ,", "1,2\n", "1 2\n", "3\t4\n"]), max_size=12),
    st.sampled_from(", \t"),
)
def test_numpy_splits_rows_as_the_csv_module_does(pieces, separator):
    def read():
        try:
            return [
                x.tolist() for x in layout.read_body("".join(pieces) + "\n", separator, 1, 0, 2)
            ]
        except InputError as error:
            return str(error)

    quickly = read()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "_PLAIN", b"")
        assert read() == quickly
