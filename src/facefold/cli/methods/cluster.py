"""`facefold cluster`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facefold.cli.methods import shared
from facefold.cli.output import AsCsv, AsJson, note, print_table, with_flags
from facefold.datafiles import Hints
from facefold.wording import count

if TYPE_CHECKING:
    from pathlib import Path

    from facefold.clustering import Clustering
    from facefold.datafiles.data import Data

_MEMBERS_SHOWN = 10


def cluster(
    file: shared.DataFile,
    method: Annotated[
        Literal["whispers", "felzenszwalb"] | None,
        typer.Option(help="[default: felzenszwalb for words and distances, else whispers]"),
    ] = None,
    neighbors: Annotated[
        int | None, typer.Option(min=1, help="Points: how many nearest each looks at.")
    ] = None,
    radius: Annotated[
        float | None, typer.Option(min=0, help="Points and words: link those this close.")
    ] = None,
    metric: Annotated[
        Literal["euclidean", "cosine"] | None, typer.Option(help="Points.  [default: euclidean]")
    ] = None,
    standardize: shared.Standardize = False,
    weighting: Annotated[
        Literal["uniform", "inverse-square"] | None,
        typer.Option(help="Whispers: how a distance becomes a weight."),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Whispers: link all neighbours, and join no pieces.")
    ] = False,
    scale: Annotated[
        float | None, typer.Option(min=0, help="Felzenszwalb's k: larger gives larger clusters.")
    ] = None,
    min_size: Annotated[
        float | None, typer.Option(min=0, help="Felzenszwalb: smaller clusters join another.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Whispers: seeds the order of visits.")] = 0,
    kind: shared.AsKind = None,
    header: shared.Header = None,
    columns: shared.Columns = "",
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = "utf-8",
    comments: shared.Comments = None,
    exact_names: shared.ExactNames = False,
    top: shared.Top = 50,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
    plot: shared.PlotFile = None,
) -> None:
    """Cluster a graph, a table of points or a list of words.

    The table has a row for each cluster, largest first; CSV and JSON have one for each item.
    """
    from facefold.clustering import ClusterSettings, cluster_data
    from facefold.datafiles.data import Network
    from facefold.graph import announce_compiling

    form = shared.choose_format(as_csv, as_json)
    likely: Literal["points"] | None = (
        "points" if neighbors or radius or metric or standardize else None
    )
    data = shared.read(
        file,
        Hints(
            kind,
            likely,
            header,
            shared.split_columns(columns),
            decimal,
            encoding,
            exact_names,
            comments,
        ),
    )
    settings = ClusterSettings(
        method, neighbors, radius, metric, standardize, weighting, scale, min_size, seed, plain
    )
    unsaid = all(option is None for option in (method, weighting, scale, min_size))
    if unsaid and isinstance(data, Network) and data.weighted and not data.lengths:
        note("a larger weight counts as a stronger tie; for distances, say --method felzenszwalb")
    with announce_compiling(note):
        found = cluster_data(data, settings)
    note(f"{count(int(found.labels.max()) + 1, 'cluster')} by {with_flags(found.description)}")
    if form == "table":
        _print_clusters(data, found, top)
    else:
        rows = zip(data.names.tolist(), found.labels.tolist(), strict=True)
        shared.print_records(form, ("item", "cluster"), rows)
    if plot:
        _draw(data, found, plot)


def _print_clusters(data: "Data", found: "Clustering", top: int) -> None:
    clusters = int(found.labels.max()) + 1
    rows = []
    for label in range(min(top, clusters)):
        members = data.names[found.labels == label]
        more = ", ..." * (len(members) > _MEMBERS_SHOWN)
        rows.append((label, len(members), ", ".join(map(str, members[:_MEMBERS_SHOWN])) + more))
    print_table(("cluster", "size", "members"), rows)
    shared.note_more(clusters, top)


def _draw(data: "Data", found: "Clustering", path: "Path") -> None:
    from facefold import plots
    from facefold.datafiles.data import Points, Words

    if isinstance(data, Points):
        figure = plots.plot_map(data.values, found.labels, axis_names=data.columns)
    else:
        edges = found.shortest_links() if isinstance(data, Words) else found.edges
        figure = plots.plot_graph(edges, found.labels, node_names=data.names)
    plots.save_figure(figure, path)
