import bz2
import gzip
import lzma

import numpy as np
import pytest

from facefold.datafiles import Hints, layout, read_data, text
from facefold.errors import InputError

NUMBERED = [(1, 2, 0.5), (2, 3, 1200.25), (3, 1, 2.0), (4, 3, 1.0)]
PLAIN = "1 2 0.5\n2 3 1200.25\n3 1 2\n4 3 1\n"
COMMAS = PLAIN.replace(" ", ",")
NAMED = [("Ann Lee", "Bö", 1.0), ("Bö", "Cy", 1.0), ("Cy", "Ann Lee", 1.0)]
NAMES = "Ann Lee,Bö\nBö,Cy\nCy,Ann Lee\n"

SAME_AS_PLAIN = {
    "tabs": PLAIN.replace(" ", "\t"),
    "commas": COMMAS,
    "bars": PLAIN.replace(" ", "|"),
    "aligned": "  1   2\t0.5\n  2   3 1200.25 \n3\t1  2\n4 3 1",
    "crlf and bom": "\ufeff" + COMMAS.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "comments": "# SNAP\n% KONECT\n" + PLAIN.replace("2\n4", "2 # why\n#more, here\n4") + "# end",
    "empty rows": "\n" + COMMAS.replace("\n3", "\n\n  \n,,\n3") + ",,\n",
    "title": "Who knows whom in 2024\n\n" + PLAIN,
    "title as wide as the table": "Who knows whom\n" + PLAIN,
    "title and header": "Report,,\n,,\nsource,target,weight\n" + COMMAS,
    "marked header and title": "#source,target,weight\nReport\n" + COMMAS,
    "a row put out of use": COMMAS.replace("\n3", "\n# 9,9,9\n3"),
    "unknown header": "user,friend,messages\n" + COMMAS,
    "excel's hint": "sep=;\n" + PLAIN.replace(" ", ";"),
    "decimal commas": "1;2;0,5\n2;3;1.200,25\n3;1;2\n4;3;1\n",
    "decimal commas between blanks": PLAIN.replace(".", ","),
    "thousands": '1,2,0.5\n2,3,"1,200.25"\n3,1,2\n4,3,1\n',
    "quoted": '"1","2","0.5"\n"2","3","1200.25"\n"3","1","2"\n"4","3","1"\n',
    "padded": COMMAS.replace(",", ", ").replace("\n", ",\n"),
    "columns reordered": "Weight,To,From,Note\n0.5,2,1,x\n1200.25,3,2,\n2,1,3,\n1,3,4,y\n",
    "pandas": ",a,b,n\n0,1,2,0.5\n1,2,3,1200.25\n2,3,1,2\n3,4,3,1\n",
    "savetxt": "".join(" ".join(f"{x:.18e}" for x in edge) + "\n" for edge in NUMBERED),
    "fenced": f"```\n{PLAIN}```\n",
}


@pytest.mark.parametrize("form", SAME_AS_PLAIN)
def test_ways_to_write_one_graph(edges, form):
    assert edges(SAME_AS_PLAIN[form], likely="edges") == NUMBERED


@pytest.mark.parametrize(
    "content",
    [
        NAMES,
        "Source,Target\n" + NAMES,
        "My friends\n" + NAMES,
        "#from,to\n" + NAMES,
        NAMES.replace("ö", "o\u0308", 1).replace(" ", "\xa0", 1),
        '"Ann Lee" Bö\nBö Cy\nCy "Ann Lee"\n',
        NAMES.replace(",", " \t"),
    ],
)
def test_named_nodes(edges, content):
    assert edges(content) == NAMED


@pytest.mark.parametrize(("module", "suffix"), [(gzip, "gz"), (bz2, "bz2"), (lzma, "XZ")])
def test_compressed(edges, module, suffix):
    packed = module.compress(PLAIN.encode())
    assert edges(packed, f"links.txt.{suffix}") == NUMBERED
    with pytest.raises(InputError, match="cannot be read to its end"):
        edges(packed[:-9], f"links.txt.{suffix}")


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="the limit"):
        read(gzip.compress(b"1 2\n" * 1000), "bomb.gz")


REFUSED = [
    ("1 2\n\n# x\n2 3\n3\n3 1\n", "line 5: an edge takes a source and a target"),
    ("1 2\n2 3\n3 1 7\n3 4\n", "line 3 has 3 values, where the table has 2"),
    ("1 2\n2 3 1\n3 1 1\n", "line 1: column 3 is empty"),
    ("from,to,weight\na,b,1\nb,c,nan\n", r"line 3: column 3 \(weight\) holds 'nan'"),
    ("a,b,n/a\nb,c,1\nc,d,2\n", "line 1: column 3 holds 'n/a'"),
    ("a,b,1\nb,c,1e999\n", "line 2: .* not a finite number"),
    ("a,b,1\nb,c,-2\n", "line 2: the weight -2 is negative"),
    ("a;b;1,200\nb;c;3\n", "line 1: the comma in 1,200 may be"),
    ("a;b;1,5\nb;c;2,5\nc;a;3.5\n", "line 3: .* where the decimal mark is a comma"),
    ('a,b\n"b,c\nc,a\n', "line 2 has a quote that is not closed"),
    ("person,friend\na,b\nb,c\n", "line 1: .* may be an edge or the columns' names"),
    ("3 3\n1 2\n2 3\n3 1\n", "line 1: .* or count the nodes and edges"),
    ("a,b\n#rust,a\nb,c\n", "line 2 starts with #rust"),
    ("#N/A\t2\n2\t3\n3\t1\n", "line 1 starts with #N/A"),
    ("1,2\n2,3\n3,4\nn/a,1\n", "line 4: 'n/a' is not a whole number"),
    ("a,Bob\nBob,c\nc,BOB\nc,a\n", "line 3: 'BOB' and 'Bob' would be two nodes"),
    ("a,O'Neil\nO\u2019Neil,a\n", "line 2: .* would be two nodes"),
    ("a,b,1\nb,c,2\nTotal,all,3\n", "line 3: this looks like a row of totals"),
    ("source,target\n", "no data follows line 1"),
    ("", "it holds no data"),
    ("a,b\nb,\xe9\n".encode("cp1252"), "line 2 is not utf-8 text"),
    (PLAIN.encode("utf-16-le"), "line 1 holds a NUL"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED)
def test_messages_name_the_file_the_line_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"data.txt: {message}"):
        read(content, likely="edges")


def test_each_doubt_has_an_option(edges):
    assert edges("a;b;1,200\nb;c;3\n", decimal="comma")[0] == ("a", "b", 1.2)
    assert edges("a;b;1,200\nb;c;3\n", decimal="point")[0] == ("a", "b", 1200)
    assert len(edges("person,friend\na,b\nb,c\n", header=True)) == 2
    assert len(edges("person,friend\na,b\nb,c\n", header=False)) == 3
    assert len(edges("3 3\n1 2\n2 3\n3 1\n", kind="edges", header=True)) == 3
    assert len(edges("a,Bob\nBob,c\nc,BOB\nc,a\n", exact_names=True)) == 4
    assert edges(NAMES.encode("utf-16"), encoding="utf-16") == NAMED
    assert edges("t,a,b\n5,x,y\n6,y,z\n", columns=("B", "2", "t"))[0] == ("y", "x", 5)


@pytest.mark.parametrize(
    "decoy", ["district", "country", "costume", "lengthy", "valuer", "scoreboard", "cost_center"]
)
@pytest.mark.parametrize("name", ["weight", "Count", "edgeWeights", "score (%)"])
def test_a_column_is_known_by_whole_words(read, decoy, name):
    network = read(f"from,to,{decoy},{name}\na,b,7,1\nb,c,9,2\n")
    assert (network.edges.data.tolist(), network.lengths) == ([1, 2], False)


@pytest.mark.parametrize(
    ("header", "weights", "lengths"),
    [
        ("distance_km,lanes", [7, 9], True),
        ("year,Cost (EUR)", [1, 2], True),
        ("count,weight", [1, 2], False),
        ("district,timestamp", [7, 9], False),
        ("sentiment,edge_id", [7, 9], False),
        ("userid,paid", [1, 2], False),
        ("district,lanes", [1, 1], False),
    ],
)
def test_which_column_weighs(read, header, weights, lengths):
    network = read(f"from,to,{header}\na,b,7,1\nb,c,9,2\n")
    assert (network.edges.data.tolist(), network.lengths) == (weights, lengths)


@pytest.mark.parametrize("header", ["distance,cost", "cost_center,calls", "weight,Weight"])
def test_two_columns_that_may_weigh(read, header):
    with pytest.raises(InputError, match=r"column 3 .* or column 4 .* `columns=\.\.\.`"):
        read(f"from,to,{header}\na,b,7,1\nb,c,9,2\n")


@pytest.mark.parametrize(
    ("separator", "first", "second"),
    [(";", "1.200", "950"), (";", "1.234", "5.678"), ("\t", "1.234", "950"), (",", "1.200", "950")],
)
def test_a_point_that_may_part_thousands(edges, separator, first, second):
    content = f"a b {first}\nb c {second}\n".replace(" ", separator)
    with pytest.raises(InputError, match=f'line 1: the point in {first} .* `decimal="comma"`'):
        edges(content)
    assert edges(content, decimal="comma")[0][2] == int(first.replace(".", ""))
    assert edges(content, decimal="point")[0][2] == float(first)


@pytest.mark.parametrize(
    ("content", "weight"),
    [
        ("a;b;1.200\nb;c;0.950\n", 1.2),
        ("a;b;1.200\nb;c;9.5\n", 1.2),
        ("a;b;1.200\nb;c;9,5\n", 1200),
        ("a;b;1.200\nb;c;1.000.000\n", 1200),
        ("a\tb\t1.200\nb\tc\t9.500\n", 1.2),
        ("a,b,1.125\nb,c,2\n", 1.125),
    ],
)
def test_a_point_that_the_file_explains(edges, content, weight):
    assert edges(content)[0][2] == weight


@pytest.mark.parametrize(
    "content",
    [
        "from,to\n# of cars,income\nage,height\n",
        "% urban,income\nage,height\nheight,age\n",
        "# of cars,age\nage,height\nheight,age\n",
        "from,to\n#a,#b\n",
        "a: b c\n#d: a\nb: c\n",
    ],
)
def test_a_node_whose_name_starts_as_a_comment_does(read, content):
    with pytest.raises(InputError, match="may be a comment or a row"):
        read(content)
    names = read(content, comments=False, header="from" in content).names
    assert any(name[0] in "#%" for name in names)


def test_comments_that_are_no_rows_are_only_noted(edges, notes):
    content = "# who,whom\n" + NAMES.replace("\nCy", "\n# added later, by Cy\nCy")
    assert edges(content) == NAMED
    assert notes == ["left out 2 comments, the first on line 1"]


@pytest.mark.parametrize("header", ["#to,from,year,calls", "% to from year calls"])
def test_a_header_behind_a_comment_mark(edges, header):
    content = f"{header}\na b 1999 2\n"
    assert edges(content.replace(" ", ",") if "," in header else content) == [("b", "a", 2)]


def test_names_stay_text(read):
    assert read("007,7\n7,0x7\n0x7,007\n", kind="edges").names.tolist() == ["007", "0x7", "7"]
    for odd in ("007", "+7", "-7", "0_7", "9" * 20):
        assert set(read(f"{odd},7\n7,{odd}\n", kind="edges").names) == {odd, "7"}
    assert read("0 900000000000000001\n5 0\n", kind="edges").names[-1] == 900000000000000001


def test_addresses_are_names(edges):
    assert edges("10.0.0.1,10.0.0.2\n10.0.0.2,10.0.0.1\n")[0] == ("10.0.0.1", "10.0.0.2", 1)


def test_what_is_left_out_is_said(edges, notes):
    assert edges("Log\nfrom,to,timestamp\na,b,1700000000\n") == [("a", "b", 1)]
    assert notes == [
        "line 1 is taken for a title: Log",
        "not used: column 3 (timestamp); choose with `columns=...`",
    ]


def test_repeated_edges_add_as_links_and_not_as_distances(read):
    network = read("from,to,distance\na,b,2\na,b,3\nb,a,4\nb,c,0\n")
    assert network.lengths
    assert network.adjacency().toarray().tolist() == [[0, 5, 0], [4, 0, 0], [0, 0, 0]]
    assert network.adjacency(undirected=True)[1, 0] == 5
    assert network.distances().data.tolist() == [2, 2, 0, 0]


def test_adjacency_lists(edges):
    expected = [(1, 2, 1), (1, 3, 1), (1, 4, 1), (2, 3, 1), (4, 1, 1), (4, 2, 1)]
    assert edges("1 2 3 4\n2 3\n3\n4 1 2\n") == expected
    assert edges("1: 2 3 4\n2: 3\n3:\n4: 1 2\n") == expected
    assert edges("1: 2, 3, 4\n2: 3\n4: 1, 2\n") == expected
    assert edges("A: B C\nB: C\n") == [("A", "B", 1), ("A", "C", 1), ("B", "C", 1)]


@pytest.mark.parametrize("arrow", ["->", "→", "-", "--"])
def test_an_arrow_is_no_node(edges, notes, arrow):
    assert edges(f"a {arrow} b\nc {arrow} d\n") == [("a", "b", 1), ("c", "d", 1)]
    assert not notes
    assert edges(f"1 {arrow} 2 0.5\n2 {arrow} 3 4\n") == [(1, 2, 0.5), (2, 3, 4)]


def test_networkx_attributes_are_not_taken_for_points(read):
    with pytest.raises(InputError, match="write_weighted_edgelist"):
        read("0 1 {'weight': 4}\n1 2 {'weight': 2}\n")


@pytest.mark.parametrize("likely", [None, "edges"])
@pytest.mark.parametrize(
    ("name", "nodes", "count"),
    [
        ("CA-GrQc.txt", 5242, 28980),
        ("Wiki-Vote.txt", 7115, 103689),
        ("email-Eu-core.txt", 1005, 25571),
        ("ldbc-pagerank/dir-input", 50, 246),
    ],
)
def test_published_graphs(data, name, nodes, count, likely):
    network = read_data(data / "graphs" / name, Hints(likely=likely))
    assert (len(network.names), network.edges.nnz) == (nodes, count)
    assert np.all(network.edges.data == 1)


def test_a_file_of_many_batches(read, monkeypatch):
    monkeypatch.setattr(layout, "_BATCH_CELLS", 50)
    pairs = np.random.default_rng(0).integers(30, size=(400, 2))
    lines = [f"{a} {b}\n" + "# note\n" * (a == 0) for a, b in pairs.tolist()]
    expected = np.zeros((30, 30))
    np.add.at(expected, tuple(pairs.T), 1)
    for ending in ("", "  \n", '""\n'):
        network = read("".join(lines) + ending, kind="edges")
        assert np.array_equal(network.adjacency().toarray(), expected)
