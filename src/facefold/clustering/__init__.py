"""From points, words or a graph to clusters, with settings taken from the data by default.

`by_whispers` and `by_felzenszwalb` are the two pipelines. The estimators call them, and so does
`cluster_data`, which chooses one for what a data file holds.
"""

from facefold.clustering.data import Clustering, ClusterSettings, cluster_data
from facefold.clustering.felzenszwalb import by_felzenszwalb
from facefold.clustering.neighbors import Measure
from facefold.clustering.whispers import by_whispers

__all__ = [
    "ClusterSettings",
    "Clustering",
    "Measure",
    "by_felzenszwalb",
    "by_whispers",
    "cluster_data",
]
