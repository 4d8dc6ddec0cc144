import os
import subprocess
import sys

import numpy as np
import pytest

from examples.make_sample import make_album
from facefold import course
from facefold.course import Node, connected_components, propagate_label, whispers
from facefold.errors import InputError


def star(*labels):
    nodes = [Node(i, [], None) for i in range(len(labels))]
    for node, label in zip(nodes, labels, strict=True):
        node.label = label
    return nodes[0], nodes[1:]


def test_a_node_takes_the_heaviest_label():
    adjacency = np.zeros((4, 4))
    for weights, label in (((1, 1, 1), 7), ((1, 1, 3), 9)):
        adjacency[0, 1:] = adjacency[1:, 0] = weights
        node, neighbors = star(0, 7, 7, 9)
        propagate_label(node, neighbors, adjacency)
        assert [member.label for member in (node, *neighbors)] == [label, 7, 7, 9]


def test_ties_break_at_random_and_a_lone_node_stays():
    chosen = set()
    for seed in range(20):
        node, neighbors = star(0, 7, 9)
        propagate_label(node, neighbors, np.ones((3, 3)), seed=seed)
        chosen.add(node.label)
    assert chosen == {7, 9}
    node, _ = star(5)
    propagate_label(node, [], np.zeros((1, 1)))
    assert node.label == 5
    with pytest.raises(InputError, match="must be nodes"):
        propagate_label(node, [0], np.zeros((1, 1)))


def test_a_run_on_512_number_descriptors():
    random = np.random.default_rng(0)
    descriptors = random.normal(size=(3, 512)).repeat(4, axis=0) + random.normal(0, 0.4, (12, 512))
    descriptors[1] = descriptors[0]
    nodes, adjacency = course.graph_from_descriptors(descriptors, 0.4, weighting="inverse-square")
    unit = descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True)
    assert nodes[5].neighbors == (4, 6, 7)
    assert adjacency[5, 6] == pytest.approx((1 - unit[5] @ unit[6]) ** -2, rel=1e-3)
    assert np.isfinite(adjacency).all()

    nodes, adjacency = course.graph_from_descriptors(descriptors, 0.4)
    counts = whispers(nodes[::-1], adjacency, 200)
    assert (len(counts), counts[0], counts[-1]) == (201, 12, 3)
    assert [node.id // 4 for part in connected_components(nodes) for node in part] == sorted(
        [0, 1, 2] * 4
    )
    figure, axes = course.plot_graph(nodes, adjacency)
    assert (figure.axes, axes.get_title("left")) == ([axes], "12 nodes in 3 groups")


def test_ten_people_give_ten_groups(pack_folder, tmp_path):
    truth = make_album(tmp_path, people=10, photos_each=10, groups=0)
    subjects = sorted(set(truth.values()))
    paths = [
        path
        for place, subject in enumerate(subjects)
        for path in [path for path in truth if truth[path] == subject][: min(10, 3 + place)]
    ]
    nodes, adjacency = course.graph_from_photos(paths, model=pack_folder)
    whispers(nodes, adjacency, 2000)
    parts = [{truth[node.file_path] for node in part} for part in connected_components(nodes)]
    assert sorted(map(list, parts)) == [[subject] for subject in subjects]


def test_bystanders_are_left_out_or_have_no_truth(data, pack_folder):
    people = [sorted(folder.iterdir()) for folder in sorted((data / "lfw").glob("*/"))]
    paths = [path for own in [own for own in people if len(own) >= 5][10:20] for path in own[:5]]
    nodes, adjacency = course.graph_from_photos(paths, model=pack_folder)
    assert [(node.file_path, node.truth) for node in nodes] == [(p, p.parent.name) for p in paths]
    everyone, _ = course.graph_from_photos(paths, model=pack_folder, bystanders=True)
    assert len(everyone) > len(paths) == sum(node.truth is not None for node in everyone)
    whispers(nodes, adjacency, 2000)
    assert [len({node.truth for node in part}) for part in connected_components(nodes)] == [1] * 10


def test_pyplot_has_the_figures_that_a_student_expects_to_see():
    code = """
import sys
from facefold import course, plots
plots.plot_convergence([3, 2])
assert "matplotlib.pyplot" not in sys.modules
graph, _ = course.plot_graph(*course.graph_from_descriptors([[1, 0], [1, 0.1]], 0.5))
import matplotlib.pyplot as plt
labels = plots.plot_convergence([3, 2])
assert list(map(plt.figure, plt.get_fignums())) == [graph, labels]
"""
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"MPLBACKEND": "agg"})
