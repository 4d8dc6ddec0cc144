"""`facefold plot`: pictures of a library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facefold.cli.methods.shared import checked_picture
from facefold.cli.options import LibraryFolder, open_library
from facefold.cli.output import note, say
from facefold.errors import NotFoundError
from facefold.records import Face, Person
from facefold.wording import count, name_or_number

if TYPE_CHECKING:
    from facefold.library import Library
    from facefold.people.grouping import FaceSet

app = typer.Typer()
figures = typer.Typer(help="Draw the library's faces and people.", no_args_is_help=True)
app.add_typer(figures, name="plot")

Out = Annotated[
    Path,
    typer.Option(
        "--out",
        "-o",
        metavar="PICTURE",
        callback=checked_picture,
        help="A .png, .svg or .pdf file.",
    ),
]

_NEIGHBORS = 10
_COLUMNS = 10


@figures.command()
def graph(out: Out = Path("facefold-graph.png"), library: LibraryFolder = None) -> None:
    """Each face linked to its nearest within the cutoff, coloured by person."""
    from facefold import plots
    from facefold.graph import neighbor_graph

    with open_library(library) as opened:
        faces, cutoff = _grouped(opened)
        names = _names(opened)
    edges = neighbor_graph(faces.descriptors, k=_NEIGHBORS, cutoff=cutoff)
    _save(plots.plot_graph(edges, faces.person, names), out)


@figures.command()
def convergence(out: Out = Path("facefold-convergence.png"), library: LibraryFolder = None) -> None:
    """The number of labels after each sweep of the last full grouping."""
    from facefold import plots

    with open_library(library) as opened:
        report = opened.last_grouping()
    if report is None or not report.cluster_counts:
        raise NotFoundError("Chinese Whispers has not grouped this library: run `facefold group`")
    _save(plots.plot_convergence(report.cluster_counts), out)


@figures.command()
def grid(
    people: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PERSON]...", help="Show more faces of only these people."),
    ] = None,
    rows: Annotated[int, typer.Option(min=1, max=200, help="The most rows of faces.")] = 40,
    out: Out = Path("facefold-grid.png"),
    library: LibraryFolder = None,
) -> None:
    """A contact sheet: a row of each person's most central faces."""
    from facefold import plots

    with open_library(library) as opened:
        chosen = [opened.person(person) for person in people] if people else opened.people()
        if not chosen:
            raise NotFoundError("the library has no people yet: run `facefold scan` and `group`")
        each = max(1, rows // len(chosen)) if people else 1
        sheet = [row for person in chosen[:rows] for row in _rows_of(opened, person, each)]
    if len(chosen) > rows:
        note(f"showing {rows} of {len(chosen):,} people; raise --rows, or name some")
    _save(plots.plot_grid(sheet, columns=_COLUMNS), out)


@figures.command()
def distances(out: Out = Path("facefold-distances.png"), library: LibraryFolder = None) -> None:
    """Distances between faces of one person and of different people, with the cutoff."""
    from facefold import plots

    with open_library(library) as opened:
        faces, cutoff = _grouped(opened)
    _save(plots.plot_group_distances(faces.descriptors, faces.person, cutoff), out)


@figures.command("map")
def map_(out: Out = Path("facefold-map.png"), library: LibraryFolder = None) -> None:
    """The descriptors in the plane of their two principal components."""
    from facefold import plots

    with open_library(library) as opened:
        faces, _ = _grouped(opened)
        names = _names(opened)
    _save(plots.plot_map(faces.descriptors, faces.person, names), out)


def _grouped(library: "Library") -> tuple["FaceSet", float]:
    _, faces = library.descriptors()
    last = library.last_grouping()
    if last is None or not len(faces):
        raise NotFoundError("the library has no grouped faces: run `facefold group`")
    return faces, last.cutoff


def _names(library: "Library") -> dict[int, str]:
    return {person.id: person.name or str(person.id) for person in library.people()}


def _rows_of(library: "Library", person: Person, rows: int) -> list[tuple[str, list[Any]]]:
    tiles = [_tile(library, face) for face in library.faces(person.id, limit=rows * _COLUMNS)]
    caption = f"{name_or_number(person.name, person.id)}\n{count(person.faces, 'face')}"
    return [
        ("" if start else caption, tiles[start : start + _COLUMNS])
        for start in range(0, len(tiles), _COLUMNS)
    ]


def _tile(library: "Library", face: Face) -> Any:
    from facefold.photos import open_photo

    thumbnail = library.thumbnail(face.id)
    if not thumbnail:
        raise NotFoundError("this library holds descriptors without pictures, so it has no grid")
    return open_photo(thumbnail).pixels()


def _save(figure: Any, out: Path) -> None:
    from facefold.plots import save_figure

    save_figure(figure, out)
    say(str(out))
