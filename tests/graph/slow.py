"""The methods as their definitions read, and small graphs to try them on."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

seeds = st.integers(0, 2**32 - 1)


def random_graph(seed, *, symmetric, most_nodes=40):
    """Sparse, with self-loops, stored zeros and, for odd seeds, many equal weights."""
    rng = np.random.default_rng(seed)
    nodes = rng.integers(1, most_nodes)
    present = rng.random((nodes, nodes)) < rng.random() ** 2
    weights = rng.integers(4, size=present.shape) / 2 if seed % 2 else rng.random(present.shape)
    if symmetric:
        present, weights = (np.triu(x) + np.triu(x, 1).T for x in (present, weights))
    return sparse.csr_array((weights[present], present.nonzero()), shape=present.shape)


def edges_of(graph):
    """{(row, column): weight}, stored zeros included."""
    graph = graph.tocoo()
    return dict(
        zip(zip(graph.row.tolist(), graph.col.tolist(), strict=True), graph.data, strict=True)
    )


def by_first_appearance(labels):
    names = {}
    return [names.setdefault(label, len(names)) for label in labels]


def allowed_labels(dense, labels, node):
    """The labels that a visit may give `node`."""
    votes = Counter()
    for other in np.flatnonzero(dense[node]):
        if other != node:
            votes[labels[other]] += dense[node, other]
    heaviest = {label for label in votes if votes[label] == max(votes.values())}
    return {labels[node]} if labels[node] in heaviest or not votes else heaviest


def felzenszwalb(graph, scale, min_size):
    """The labels, and the edges that joined."""
    edges = sorted((w, min(pair), max(pair)) for pair, w in edges_of(graph).items())
    component = [frozenset([node]) for node in range(graph.shape[0])]
    tree = {}

    def limit(nodes):
        inner = max((w for (low, _), w in tree.items() if low in nodes), default=0)
        return inner + scale / len(nodes)

    def first_rule(w, a, b):
        return w <= min(limit(a), limit(b))

    def second_rule(_, a, b):
        return min(len(a), len(b)) < min_size

    for rule in (first_rule, second_rule):
        for w, low, high in edges:
            a, b = component[low], component[high]
            if a != b and rule(w, a, b):
                tree[low, high] = w
                for node in a | b:
                    component[node] = a | b
    return by_first_appearance(component), tree


def pagerank(dense, alpha, teleport):
    teleport = teleport / teleport.sum()
    columns = [row / row.sum() if row.any() else teleport for row in dense]
    system = np.eye(len(dense)) - alpha * np.column_stack(columns)
    return np.linalg.solve(system, (1 - alpha) * teleport)


def distances(queries, vectors, metric):
    return cdist(np.asarray(queries, float), np.asarray(vectors, float), metric)
