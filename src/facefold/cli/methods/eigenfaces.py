"""`facefold eigenfaces`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facefold.cli.methods import shared
from facefold.cli.output import AsCsv, AsJson, note, print_json, print_table, say
from facefold.datafiles import Hints
from facefold.errors import InputError
from facefold.wording import count

if TYPE_CHECKING:
    from facefold.eigenfaces import FaceSpace
    from facefold.portraits import Colour, Portraits

_DEFAULT_VARIANCE = 0.95
_COMPONENTS_SHOWN = 10
_MOST_LOADINGS = 12
_ENOUGH_PEOPLE = 10


def eigenfaces(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", show_default=False)],
    components: Annotated[int | None, typer.Option(min=1, help="Keep this many.")] = None,
    variance: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Or keep this share of the variance.  [default: 0.95]"),
    ] = None,
    error: Annotated[
        float | None, typer.Option(min=0, help="Or rebuild to this error per pixel, of 255.")
    ] = None,
    query: Annotated[
        list[Path] | None,
        typer.Option(metavar="PHOTO", help="Say if this is a known face, an unknown one or none."),
    ] = None,
    size: Annotated[
        int, typer.Option(min=2, help="Shrink photos to this many pixels a side.")
    ] = 128,
    backdrop: Annotated[
        str | None, typer.Option(metavar="COLOUR", help="Mask a plain backdrop: blue, '#3050c8'.")
    ] = None,
    standardize: shared.Standardize = False,
    whiten: Annotated[
        bool, typer.Option("--whiten", help="Scale CSV's coordinates to a variance of 1.")
    ] = False,
    header: shared.Header = None,
    columns: shared.Columns = "",
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = "utf-8",
    comments: shared.Comments = None,
    as_csv: AsCsv = False,
    as_json: AsJson = False,
    plot: shared.PlotFile = None,
) -> None:
    """Find the eigenfaces of portraits, or the principal components of a table.

    With a subfolder for each person, half of their photos are learnt and the other half named.
    In place of FOLDER, give a file of measurements. CSV has each photo's or row's coordinates.
    """
    form = shared.choose_format(as_csv, as_json)
    choice: dict[str, Any] = {"components": components, "variance": variance, "error": error}
    chosen = sum(value is not None for value in choice.values())
    if chosen > 1:
        raise typer.BadParameter("choose one of --components, --variance and --error")
    if whiten and form != "csv":
        raise typer.BadParameter("--whiten scales the coordinates, which only --csv prints")
    choice["standardize"] = standardize
    if folder.is_dir():
        if query and form == "csv":
            raise typer.BadParameter("--query prints a table or JSON, not CSV")
        choice |= {} if chosen else {"variance": _DEFAULT_VARIANCE}
        _of_portraits(folder, choice, size, _colour(backdrop), query or [], form, whiten, plot)
    elif query or backdrop:
        raise typer.BadParameter(f"--query and --backdrop take a folder, which {folder} is not")
    else:
        hints = Hints(
            "points",
            None,
            header,
            shared.split_columns(columns),
            decimal,
            encoding,
            comments=comments,
        )
        _of_table(folder, choice, hints, form, whiten, plot)


def _of_portraits(
    folder: Path,
    choice: dict[str, Any],
    size: int,
    backdrop: "Colour | None",
    queries: Sequence[Path],
    form: shared.Format,
    whiten: bool,
    plot: Path | None,
) -> None:
    from facefold.eigenfaces import fit_eigenfaces
    from facefold.portraits import half_and_half, read_portraits

    portraits = read_portraits(folder, side=size, backdrop=backdrop, notify=note)
    height, width = portraits.images.shape[1:]
    note(f"read {count(len(portraits.paths), 'photo')} of {width} x {height} pixels")
    space = fit_eigenfaces(portraits.images, **choice)
    if form == "csv":
        _print_coordinates(space, list(map(str, portraits.paths)), portraits.images, whiten)
    else:
        answers = _answers(portraits, queries, backdrop) if queries else []
        test = half_and_half(portraits, **choice)
        if form == "json":
            recognition = test and test._asdict() | {"accuracy": test.accuracy}
            print_json(_summary(space) | {"recognition": recognition, "queries": answers})
        else:
            _print_components(space)
            if test:
                say(
                    f"Learning half of each person's photos, {test.components} components name "
                    f"{test.correct} of the other {test.tested}: {test.accuracy:.1%}"
                )
            if answers:
                say()
                print_table(list(answers[0]), (list(answer.values()) for answer in answers))
    if plot:
        from facefold import plots

        plots.save_figure(plots.plot_eigenfaces(space, portraits.images[0]), plot)


def _of_table(
    file: Path,
    choice: dict[str, Any],
    hints: Hints,
    form: shared.Format,
    whiten: bool,
    plot: Path | None,
) -> None:
    from facefold.datafiles.data import Points
    from facefold.eigenfaces import fit_eigenfaces

    data = shared.read(file, hints)
    if not isinstance(data, Points):
        raise InputError(f"{file} holds {data}, not measurements")
    space = fit_eigenfaces(data.values, **choice)
    if form == "csv":
        _print_coordinates(space, data.names.tolist(), data.values, whiten)
    elif form == "json":
        axes = {"columns": data.columns, "mean": space.mean.tolist()}
        print_json(_summary(space) | axes | {"axes": space.components.tolist()})
    else:
        _print_components(space, data.columns if len(data.columns) <= _MOST_LOADINGS else ())
    if plot:
        from facefold import plots

        figure = plots.plot_ellipse(data.values, data.columns, standardize=choice["standardize"])
        plots.save_figure(figure, plot)


def _colour(text: str | None) -> "Colour | None":
    from PIL import ImageColor

    try:
        return None if text is None else ImageColor.getrgb(text)[:3]
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no colour", param_hint="--backdrop") from None


def _answers(
    portraits: "Portraits", paths: Sequence[Path], backdrop: "Colour | None"
) -> list[dict[str, object]]:
    from facefold.eigenfaces import fit_recognizer
    from facefold.portraits import read_like

    images = [read_like(path, portraits, backdrop) for path in paths]
    recognizer = fit_recognizer(portraits.images, portraits.people)
    note(
        f"a face has outside and residual together within {recognizer.face_limit:.1f}, "
        f"and a known one a distance within {recognizer.person_limit:.3f}"
    )
    if len(set(portraits.people) - {""}) < _ENOUGH_PEOPLE:
        note(f"these limits are rough without {_ENOUGH_PEOPLE} people or more, each in a subfolder")
    return [
        {
            "photo": str(path),
            "verdict": found.verdict,
            "person": found.person,
            "nearest": str(portraits.paths[found.nearest]),
            "distance": round(found.distance, 3),
            "outside": round(found.outside, 1),
            "residual": round(found.residual, 1),
        }
        for path, found in zip(paths, recognizer.judge(images), strict=True)
    ]


def _summary(space: "FaceSpace") -> dict[str, object]:
    kept = len(space.components)
    return {
        "components": kept,
        "variance_kept": float(space.variance_kept[kept - 1]),
        "error": float(space.errors[kept - 1]),
        "deviations": space.deviations.tolist(),
        "explained_variance": space.explained_variance.tolist(),
    }


def _print_components(space: "FaceSpace", columns: Sequence[str] = ()) -> None:
    """The first few and the last, with the weight of each of `columns` in them."""
    kept = len(space.components)
    rows = [
        (
            index + 1,
            f"{space.spectrum[index]:.5g}",
            f"{space.variance_kept[index]:.1%}",
            f"{space.errors[index]:.4g}",
            *(f"{weight:+.3f}" for weight in space.components[index, : len(columns)]),
        )
        for index in sorted({*range(min(kept, _COMPONENTS_SHOWN)), kept - 1})
    ]
    print_table(("component", "deviation", "variance kept", "error left", *columns), rows)


def _print_coordinates(
    space: "FaceSpace", names: Sequence[object], samples: Any, whiten: bool
) -> None:
    import numpy as np

    coordinates = space.project(samples, whiten=whiten)
    numbers = np.column_stack([*space.unlikeness(samples), coordinates]).tolist()
    header = ["item", "outside", "residual", *(f"y{i + 1}" for i in range(len(space.components)))]
    shared.print_records("csv", header, ([n, *row] for n, row in zip(names, numbers, strict=True)))
