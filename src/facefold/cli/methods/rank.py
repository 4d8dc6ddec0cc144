"""`facefold rank`."""

import unicodedata
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facefold.cli.methods import shared
from facefold.cli.output import AsCsv, AsJson, note, print_table
from facefold.datafiles import Hints
from facefold.errors import InputError

if TYPE_CHECKING:
    from facefold.datafiles.data import Network


def rank(
    file: shared.DataFile,
    alpha: Annotated[
        float, typer.Option(min=0, max=1, help="The chance of following a link, not teleporting.")
    ] = 0.85,
    around: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="Teleport only to this node; may be repeated."),
    ] = None,
    undirected: Annotated[
        bool, typer.Option("--undirected", help="Follow each edge both ways.")
    ] = False,
    solver: Annotated[
        Literal["power", "linear"], typer.Option(help="Power iteration, or the linear system.")
    ] = "power",
    kind: shared.AsKind = None,
    header: shared.Header = None,
    columns: shared.Columns = "",
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = "utf-8",
    comments: shared.Comments = None,
    exact_names: shared.ExactNames = False,
    top: shared.Top = 20,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
    plot: shared.PlotFile = None,
) -> None:
    """Rank the nodes of a graph by PageRank.

    A run that does not converge prints its last scores and exits with 1.
    """
    from facefold.datafiles.data import Network
    from facefold.graph import announce_compiling, pagerank

    form = shared.choose_format(as_csv, as_json)
    data = shared.read(
        file,
        Hints(
            kind,
            "edges",
            header,
            shared.split_columns(columns),
            decimal,
            encoding,
            exact_names,
            comments,
        ),
    )
    if not isinstance(data, Network):
        raise InputError(f"{file} looks like {data}, not a graph; if it is one, say --as edges")
    if data.lengths:
        note("the weights are distances, but a larger weight counts as a stronger link here")
    with announce_compiling(note):
        result = pagerank(
            data.adjacency(undirected=undirected),
            alpha=alpha,
            personalization={_node(data, name): 1.0 for name in around} if around else None,
            solver=solver,
        )
    order = (-result.scores).argsort(kind="stable")[: top if form == "table" else None]
    names, scores = data.names[order].tolist(), result.scores[order].tolist()
    rows = zip(range(1, len(order) + 1), names, scores, strict=True)
    if form == "table":
        print_table(("rank", "node", "score"), ((i, name, f"{x:.6g}") for i, name, x in rows))
        shared.note_more(len(data.names), top)
    else:
        shared.print_records(form, ("rank", "node", "score"), rows)
    if plot:
        from facefold import plots

        plots.save_figure(plots.plot_ranking(result.scores, data.names, top=min(top, 100)), plot)
    if not result.converged:
        raise InputError(
            f"the scores did not converge in {result.iterations:,} iterations; lower --alpha"
        )


def _node(data: "Network", name: str) -> int:
    wanted = unicodedata.normalize("NFC", name.strip())
    numbered = data.names.dtype != object and wanted.isdecimal()
    found = (data.names == (int(wanted) if numbered else wanted)).nonzero()[0]
    if not len(found):
        raise InputError(f"the graph has no node {name!r}")
    return int(found[0])
