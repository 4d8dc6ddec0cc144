import networkx
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from PIL import Image
from scipy import sparse

from facefold import plots
from facefold.errors import InputError

NOT_TEX = r"_$\frac{$ 100% 李"


def marks(figure):
    dots = [part for part in figure.axes[0].collections if isinstance(part, PathCollection)]
    return [part for part in dots if len(part.get_offsets())]


def test_sixty_groups_all_look_different():
    points = np.random.default_rng(0).normal(size=(120, 5))
    groups = marks(plots.plot_map(points, np.arange(120) // 2))
    looks = {(*part.get_facecolor()[0], part.get_paths()[0].vertices.tobytes()) for part in groups}
    assert len(looks) == 60


def test_a_large_graph_is_sampled_with_its_edges():
    nodes = np.arange(50_000)
    rings = sparse.coo_array((np.ones(len(nodes)), (nodes, (nodes + 5) % len(nodes))))
    figure = plots.plot_graph(rings, nodes % 5, most=100)
    assert [len(part.get_offsets()) for part in marks(figure)] == [20] * 5
    (lines,) = (part for part in figure.axes[0].collections if isinstance(part, LineCollection))
    assert len(lines.get_segments()) == 95
    assert "50,000 nodes" in figure.axes[0].get_title("left")


def test_a_stored_zero_is_drawn_and_the_graph_is_not_altered():
    distances = sparse.csr_array(([0.0], ([0], [1])), shape=(3, 3))
    figure = plots.plot_graph(distances, [0, 0, -1])
    assert len(figure.axes[0].collections[0].get_segments()) == 1
    assert distances.data.tolist() == [0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.plot_graph([[0]], [0], {0: NOT_TEX}),
        lambda: plots.plot_map([[1, 2, 3]], [4], {4: NOT_TEX}),
        lambda: plots.plot_ranking([1.0], [NOT_TEX]),
        lambda: plots.plot_grid([(NOT_TEX, [np.zeros((5, 9), np.uint8)]), ("", [])]),
        lambda: plots.plot_ellipse([[0, 0], [1, 3], [2, 1]], [NOT_TEX, "b"]),
    ],
    ids=["graph", "map", "ranking", "grid", "ellipse"],
)
def test_names_stay_text_in_the_smallest_figures(draw, tmp_path):
    plots.save_figure(draw(), tmp_path / "figure.svg")
    assert NOT_TEX in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_distances_within_and_between_groups():
    descriptors = np.eye(3)[[0, 0, 0, 1, 1, 2]]
    axes = plots.plot_group_distances(descriptors, [4, 4, 4, 7, 7, -1], 0.5).axes[0]
    within, between = axes.patches
    assert (within.get_label(), within.get_data().values[0]) == ("within a group (4)", 100)
    assert between.get_label() == "between groups (11)"
    assert between.get_data().values[-2:].sum() == 100
    assert axes.lines[0].get_xdata()[0] == 0.5


def test_convergence_has_plain_ticks_on_a_log_axis():
    figure = plots.plot_convergence([100_000, 900, 40])
    figure.draw_without_rendering()
    assert "1,000" in [tick.get_text() for tick in figure.axes[0].get_yticklabels()]


@pytest.mark.parametrize("ending", ["png", "svg", "PDF"])
def test_only_a_figure_is_ever_replaced(tmp_path, ending):
    path, figure = tmp_path / f"picture.{ending}", plots.plot_convergence([2, 1])
    plots.save_figure(figure, path, dpi=20)
    plots.save_figure(figure, path, dpi=20)
    path.write_bytes(b"a photo")
    with pytest.raises(InputError, match="is not a figure"):
        plots.save_figure(figure, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"a photo"]


def test_labels_must_fit():
    with pytest.raises(InputError, match="1 labels for 2 items"):
        plots.plot_map([[0, 1], [1, 1]], [0])


def test_a_networkx_graph_is_drawn():
    figure = plots.plot_graph(networkx.path_graph("abc"), [0, 0, 1])
    assert len(figure.axes[0].collections[0].get_segments()) == 2


def test_a_grid_reads_photos_by_their_paths(tmp_path):
    Image.new("RGB", (300, 300), "red").save(tmp_path / "red.png")
    figure = plots.plot_grid([("Ann", [tmp_path / "red.png"])])
    assert figure.axes[0].images[0].get_array()[40, 40].tolist() == [255, 0, 0]
    with pytest.raises(InputError, match=r"gone\.png"):
        plots.plot_grid([("Ann", [tmp_path / "gone.png"])])
