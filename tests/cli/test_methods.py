import csv
import io
import json

import networkx
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score

TRIANGLES = "a,b\nb,c\nc,a\nx,y\ny,=z\n=z,x\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="data.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def answer(command):
    def parsed(*words):
        status, out, errors = command(*words, "--json")
        assert status == 0, errors
        return json.loads(out)

    return parsed


def clusters(records):
    found = {}
    for record in records:
        found.setdefault(record["cluster"], set()).add(record["item"])
    return set(map(frozenset, found.values()))


def test_cluster_prints_a_table_csv_and_json(command, answer, saved, tmp_path):
    file = saved(TRIANGLES)
    assert clusters(answer("cluster", file)) == {frozenset("abc"), frozenset({"x", "y", "=z"})}
    assert "a, b, c" in command("cluster", file, "--plot", tmp_path / "g.svg")[1]
    assert (tmp_path / "g.svg").exists()
    assert ["'=z", "0"] in csv.reader(io.StringIO(command("cluster", file, "--csv")[1]))


def test_a_column_of_distances_is_not_taken_for_strengths(answer, saved):
    file = saved("from,to,distance\na,b,1\nb,c,50\nc,d,1\n")
    for method in ([], ["--method", "whispers"]):
        assert clusters(answer("cluster", file, *method)) == {frozenset("ab"), frozenset("cd")}


def test_a_matrix_of_distances_gets_a_way_out(command, answer, saved):
    file = saved(",a,b,c,d\na,0,1,3,3\nb,1,0,3,3\nc,3,3,0,1\nd,3,3,1,0\n")
    assert "for distances, say --method felzenszwalb" in command("cluster", file)[2]
    found = answer("cluster", file, "--method", "felzenszwalb")
    assert clusters(found) == {frozenset("ab"), frozenset("cd")}
    assert "with --scale 0.5 --min-size 2\n" in command("cluster", file, "--scale", 0.5)[2]


@pytest.mark.parametrize("method", ["whispers", "felzenszwalb"])
def test_the_printed_settings_give_the_same_clusters(command, tmp_path, method):
    np.save(file := tmp_path / "points.npy", np.random.default_rng(0).normal(size=(200, 2)) ** 3)
    _, table, notes = command("cluster", file, "--method", method)
    settings = notes.split(" with ")[1].split(",")[0].split()
    assert "--neighbors" in settings and command("cluster", file, *settings)[1] == table


def test_standardizing_points(answer, saved):
    random = np.random.default_rng(0)
    side = np.repeat([0, 1], 20)
    rows = zip(side + random.normal(0, 0.01, 40), random.normal(0, 1e4, 40), strict=True)
    file = saved("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))
    for options, pure in (([], False), (["--standardize"], True)):
        found = clusters(answer("cluster", file, *options))
        assert all(len({side[row - 1] for row in rows}) == 1 for rows in found) == pure


def test_published_examples(answer, data):
    graphs = data / "graphs"
    simple = answer("cluster", graphs / "simple.mtx", "--scale", 1)
    assert clusters(simple) == {frozenset({1, 2, 5}), frozenset({3, 4})}
    groups = json.loads((graphs / "words.json").read_text())["groups"]
    assert clusters(answer("cluster", graphs / "words.json")) == set(map(frozenset, groups))
    options = "--radius", 2000, "--scale", 800, "--min-size", 20
    assert len(clusters(answer("cluster", graphs / "synthetic.txt", *options))) == 43
    labels = [row["cluster"] for row in answer("cluster", graphs / "synthetic.txt")]
    assert adjusted_rand_score(np.loadtxt(graphs / "a1.labels0"), labels) > 0.85
    ranked = answer("rank", graphs / "ldbc-pagerank/dir-input")
    expected = dict(np.loadtxt(graphs / "ldbc-pagerank/dir-output").tolist())
    assert {row["node"]: row["score"] for row in ranked} == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("solver", ["power", "linear"])
def test_rank_agrees_with_networkx(answer, saved, solver):
    edges = [("a", "b", 1), ("a", "c", 3), ("b", "c", 1), ("c", "é", 2)]
    file = saved("".join(f"{a}\t{b}\t{weight}\n" for a, b, weight in edges))
    for kind, option in ((networkx.DiGraph, []), (networkx.Graph, ["--undirected"])):
        graph = kind()
        graph.add_weighted_edges_from(edges)
        expected = networkx.pagerank(graph, 0.7, {"a": 1}, tol=1e-12, max_iter=500)
        rows = answer("rank", file, "--alpha", 0.7, "--around", "a", "--solver", solver, *option)
        assert {row["node"]: row["score"] for row in rows} == pytest.approx(expected)
        assert [row["node"] for row in rows] == sorted(expected, key=expected.get, reverse=True)


def test_rank_asks_how_to_read_a_column_stochastic_matrix(command, answer, saved):
    file = saved(",a,b,c\na,0,1,1\nb,0.5,0,0\nc,0.5,0,0\n")
    status, _, errors = command("rank", file, "--initial", "b")
    assert status == 1 and "say --sources columns; if a row does, --sources rows" in errors
    edges = saved("from,to,weight\na,b,1\na,c,1\nb,a,0.5\nc,a,0.5\n", "edges.csv")
    assert answer("rank", file, "--sources", "rows") == answer("rank", edges)
    assert answer("rank", file, "--sources", "columns")[0]["node"] == "a"
    assert "takes a matrix" in command("rank", edges, "--sources", "columns")[2]


def test_rank_traces_its_iterations(command, answer, saved, tmp_path):
    words = "rank", saved("a,b\nb,a\nb,c\n"), "--trace", "--initial", "b", "--alpha", 0.5
    assert [row["score"] for row in answer(*words)[:6]] == pytest.approx(
        [0, 1, 0, 5 / 12, 1 / 6, 5 / 12]
    )
    table = command(*words, "--plot", tmp_path / "trace.png")[1].splitlines()
    assert table[0].split() == ["iteration", "a", "b", "c"] and (tmp_path / "trace.png").exists()


def test_rank_says_when_it_does_not_converge(command, saved, tmp_path):
    file = saved("1 2\n2 1\n3 1\n")
    status, out, errors = command("rank", file, "--alpha", 1, "--plot", tmp_path / "r.png")
    assert (status, len(out.splitlines())) == (1, 4)
    assert "did not converge" in errors


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["rank", "--around", "nobody"], 1, "no node 'nobody'"),
        (["rank", "--as", "words"], 1, "not a graph"),
        (["rank", "--csv", "--json"], 2, "choose one"),
        (["rank", "--plot", "chart.doc"], 1, "must end in"),
        (["rank", "--encoding", "klingon"], 1, "no text encoding"),
        (["cluster", "--method", "whispers", "--scale", "1"], 1, "--scale does not apply"),
        (["cluster", "--neighbors", "3"], 1, "--neighbors does not apply to a graph"),
        (["segment"], 1, "data.csv: "),
        (["segment", "--labels", "nowhere/labels.npy"], 1, "no folder nowhere"),
        (["eigenfaces"], 1, "no column of measurements"),
        (["eigenfaces", "--components", "2", "--variance", "0.5"], 2, "choose one"),
    ],
)
def test_misuse(command, saved, words, status, message):
    result = command(words[0], saved(TRIANGLES), *words[1:])
    assert result[:2] == (status, "")
    assert message in result[2]


@pytest.mark.parametrize(
    ("words", "content", "advice"),
    [
        (["rank", "--decimal", "comma"], "a;b;1.200\nb;a;950\n", "--decimal comma or --decimal"),
        (["rank", "--no-comments"], "a,b\n% urban,a\nb,a\n", "--comments or --no-comments"),
        (["eigenfaces", "--no-comments"], "a,1,2\n# b,3,5\nc,4,4\n", "--no-comments"),
        (["rank", "--columns", "1,2,4"], "u,v,cost,count\na,b,1,2\n", "which with --columns\n"),
        (["rank", "--exact-names"], "a,b\nb,A\n", "say --exact-names\n"),
        (["cluster", "--as", "points"], "1 1\n1 2\n10 11\n11 10\n", "--as edges or --as points"),
    ],
)
def test_a_doubt_names_the_flag_that_settles_it(command, saved, words, content, advice):
    status, _, errors = command(words[0], saved(content))
    assert status == 1 and advice in errors
    assert command(words[0], saved(content), *words[1:])[0] == 0


def test_a_note_names_the_flag(command, saved):
    assert "choose with --columns\n" in command("rank", saved("u,v,time\na,b,1\n"))[2]


def test_segment(answer, command, tmp_path):
    pixels = np.zeros((40, 60, 3), np.uint8)
    pixels[10:20, 30:50] = (255, 128, 0)
    image, labels = tmp_path / "flag.png", tmp_path / "labels.npy"
    Image.fromarray(pixels).save(image)
    _, patch = answer("segment", image, "--sigma", 0, "--labels", labels)
    assert list(patch.values()) == [1, 200, "#ff8000", 30, 10, 20, 10]
    assert np.array_equal(np.load(labels), pixels[..., 0] > 0)
    assert command("segment", image, "--plot", tmp_path / "parts.png")[0] == 0
    assert command("segment", image, "--plot", image)[0] == 1
    assert np.array_equal(Image.open(image), pixels)


def test_eigenfaces_reach_the_reference_on_orl(answer, data, tmp_path):
    options = "--query", data / "orl/s7/9.pgm", "--plot", tmp_path / "faces.png"
    options += "--query", data / "graphs/beach.ppm"
    found = answer("eigenfaces", data / "orl", "--components", 40, *options)
    assert found["recognition"]["accuracy"] == 0.885
    face, beach = found["queries"]
    assert (face["verdict"], face["person"]) == ("known", "s7")
    assert (beach["verdict"], beach["person"]) == ("not a face", None)
    assert beach["residual"] > face["residual"]


def test_eigenfaces_of_a_table(answer, command, saved, tmp_path):
    file = saved("name;width;height\na;0;0\nb;3;4\nc;6;8\n")
    found = answer("eigenfaces", file, "--plot", tmp_path / "ellipse.png")
    assert found["axes"][0] == pytest.approx([0.6, 0.8])
    rows = csv.DictReader(io.StringIO(command("eigenfaces", file, "--csv")[1]))
    assert {row["item"]: round(float(row["y1"])) for row in rows} == {"a": -5, "b": 0, "c": 5}
    rows = csv.DictReader(io.StringIO(command("eigenfaces", file, "--csv", "--whiten")[1]))
    assert [float(row["y1"]) for row in rows] == pytest.approx([-1, 0, 1])
