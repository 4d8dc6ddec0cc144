"""Chinese Whispers finds the communities of a graph without being told how many there are.

python examples/whispers.py [whispers.png]
"""

import sys

import networkx

from facefold.graph import whispers
from facefold.plots import plot_graph, save_figure

# Six circles of 25 friends, with a few acquaintances between them.
friends = networkx.planted_partition_graph(6, 25, p_in=0.6, p_out=0.006, seed=1)
result = whispers(friends, seed=0)
print("labels after each sweep:", result.cluster_counts.tolist())
print("converged:", result.converged)

figure = plot_graph(networkx.to_scipy_sparse_array(friends), result.labels)
save_figure(figure, sys.argv[1] if len(sys.argv) > 1 else "whispers.png", dpi=75)
