"""`facefold rank`."""

import unicodedata
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facefold.cli.methods import shared
from facefold.cli.output import AsCsv, AsJson, note, plain, print_table
from facefold.datafiles import Hints
from facefold.errors import InputError

if TYPE_CHECKING:
    from facefold.datafiles.data import Network
    from facefold.graph import PageRankResult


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
    sources: Annotated[
        Literal["rows", "columns"] | None,
        typer.Option(help="A matrix: which of these the links start from.  [default: rows]"),
    ] = None,
    initial: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="Start the iteration at this node; may be repeated."),
    ] = None,
    max_iterations: Annotated[int, typer.Option(min=1, help="Stop after this many.")] = 10_000,
    trace: Annotated[
        bool, typer.Option("--trace", help="Print and draw the scores after each iteration.")
    ] = False,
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
    if sources and not data.matrix:
        raise InputError(f"--sources takes a matrix, and {file} lists edges; see --columns")
    if data.lengths:
        note("the weights are distances, but a larger weight counts as a stronger link here")
    with announce_compiling(note):
        result = pagerank(
            data.adjacency(undirected=undirected),
            alpha=alpha,
            personalization={_node(data, name): 1.0 for name in around} if around else None,
            solver=solver,
            initial={_node(data, name): 1.0 for name in initial} if initial else None,
            max_iterations=max_iterations,
            trace=trace,
            sources=sources or (None if data.matrix else "rows"),
        )
    (_print_trace if trace else _print_ranking)(data, result, form, top)
    if plot:
        from facefold import plots

        if result.trace is None:
            figure = plots.plot_ranking(result.scores, data.names, top=min(top, 100))
        else:
            figure = plots.plot_trace(result.trace, data.names, top=min(top, 10))
        plots.save_figure(figure, plot)
    if not result.converged:
        remedy = "lower --alpha" + ", or raise --max-iterations" * (alpha < 1)
        raise InputError(
            f"the scores did not converge in {result.iterations:,} iterations; {remedy}"
        )


def _print_ranking(
    data: "Network", result: "PageRankResult", form: shared.Format, top: int
) -> None:
    order = (-result.scores).argsort(kind="stable")[: top if form == "table" else None]
    names, scores = data.names[order].tolist(), result.scores[order].tolist()
    rows = zip(range(1, len(order) + 1), names, scores, strict=True)
    if form == "table":
        print_table(("rank", "node", "score"), ((i, name, f"{x:.6g}") for i, name, x in rows))
        shared.note_more(len(data.names), top)
    else:
        shared.print_records(form, ("rank", "node", "score"), rows)


def _print_trace(data: "Network", result: "PageRankResult", form: shared.Format, top: int) -> None:
    """The table has a column for each top node; CSV and JSON have a row for each score."""
    assert result.trace is not None
    if form == "table":
        shown = sorted((-result.scores).argsort(kind="stable")[:top])
        steps = enumerate(result.trace[:, shown].tolist())
        header = ("iteration", *map(plain, data.names[shown]))
        print_table(header, ((i, *(f"{x:.6f}" for x in scores)) for i, scores in steps))
        shared.note_more(len(data.names), top)
    else:
        names = data.names.tolist()
        rows = (
            (iteration, name, score)
            for iteration, scores in enumerate(result.trace)
            for name, score in zip(names, scores.tolist(), strict=True)
        )
        shared.print_records(form, ("iteration", "node", "score"), rows)


def _node(data: "Network", name: str) -> int:
    wanted = unicodedata.normalize("NFC", name.strip())
    numbered = data.names.dtype != object and wanted.isdecimal()
    found = (data.names == (int(wanted) if numbered else wanted)).nonzero()[0]
    if not len(found):
        raise InputError(f"the graph has no node {name!r}")
    return int(found[0])
