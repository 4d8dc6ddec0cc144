"""Figures: arrays in, a Matplotlib `Figure` out. It is pyplot's if the program uses pyplot."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facefold.plots.charts import (
    plot_convergence,
    plot_distances,
    plot_group_distances,
    plot_ranking,
    plot_trace,
)
from facefold.plots.graphs import plot_graph
from facefold.plots.pictures import plot_eigenfaces, plot_grid, plot_segments
from facefold.plots.scatter import plot_ellipse, plot_map
from facefold.plots.style import check_picture_path, save_figure, with_pyplot

__all__ = [
    "Axes",
    "Figure",
    "check_picture_path",
    "plot_convergence",
    "plot_distances",
    "plot_eigenfaces",
    "plot_ellipse",
    "plot_graph",
    "plot_grid",
    "plot_group_distances",
    "plot_map",
    "plot_ranking",
    "plot_segments",
    "plot_trace",
    "save_figure",
    "with_pyplot",
]
