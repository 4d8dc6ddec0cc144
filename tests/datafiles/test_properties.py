import contextlib
import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from facefold.datafiles import Hints
from facefold.datafiles.formats import read_any_text
from facefold.datafiles.layout import Layout
from facefold.datafiles.rows import Row
from facefold.datafiles.splitting import split_any, split_regular
from facefold.errors import InputError
from facefold.records import quiet

NAMES = st.text("abé7 ,;\"'=", min_size=1, max_size=6).map(lambda name: f"n{name}x")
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


@settings(max_examples=200)
@given(
    st.lists(st.tuples(*[st.text('a1 \t"#\u2003', max_size=2)] * 2), max_size=3),
    st.sampled_from(", \t"),
)
def test_the_fast_split_agrees_with_the_plain_one(cells, separator):
    text = "".join(separator.join(row) + "\n" for row in [("a", "b"), *cells])
    layout = Layout(Row(1, 0, ["a", "b"]), None, 2, [])
    fast = split_regular(text, separator, layout)
    assert fast is not None or cells
    assert fast is None or fast == split_any(text, separator, layout)


@settings(max_examples=300)
@given(
    st.sampled_from(["", "", BANNER, BANNER + "2 2 1\n"]),
    st.lists(PIECES, max_size=30).map("".join),
    st.sampled_from([None, "edges", "adjacency", "matrix", "points", "words"]),
)
def test_any_text_gives_data_or_an_input_error(start, text, kind):
    with contextlib.suppress(InputError):
        assert len(read_any_text(f"{start}{text}\n", ".txt", Hints(kind), quiet).names)
