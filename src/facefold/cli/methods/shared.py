"""The options that the methods' commands share, and their three ways to print."""

import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facefold.cli.output import note, print_json, with_flags, write_csv
from facefold.datafiles import Hints, Kind, read_data
from facefold.datafiles.hints import DecimalMark

if TYPE_CHECKING:
    from facefold.datafiles.data import Data

Format = Literal["table", "csv", "json"]


def checked_picture(path: Path | None) -> Path | None:
    """Before the work, not after it."""
    if path:
        from facefold.plots import check_picture_path

        check_picture_path(path)
    return path


DataFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="Text (CSV, TSV, gzip), .mtx, .npy or .json.")
]
AsKind = Annotated[
    Kind | None, typer.Option("--as", help="What the file holds.  [default: told from the file]")
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header", help="Whether the first row is a header.", show_default=False
    ),
]
Columns = Annotated[
    str,
    typer.Option(
        metavar="A,B,...",
        show_default=False,
        help="Columns by name or number: source, target and weight, or the measurements.",
    ),
]
Decimal = Annotated[DecimalMark | None, typer.Option(help="The decimal mark.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The file's text encoding.")]
ExactNames = Annotated[
    bool, typer.Option("--exact-names", help="Allow nodes that look like slips: Bob beside BOB.")
]
Comments = Annotated[
    bool | None,
    typer.Option(
        "--comments/--no-comments", help="Whether # and % start comments.", show_default=False
    ),
]
Standardize = Annotated[
    bool, typer.Option("--standardize", help="Divide each column by its standard deviation.")
]
PlotFile = Annotated[
    Path | None,
    typer.Option(
        metavar="PICTURE",
        callback=checked_picture,
        help="Also draw the result: .png, .svg or .pdf.",
    ),
]
Top = Annotated[int, typer.Option(min=1, help="How many rows the table shows.")]


def choose_format(as_csv: bool, as_json: bool) -> Format:
    if as_csv and as_json:
        raise typer.BadParameter("choose one of --csv and --json")
    return "csv" if as_csv else "json" if as_json else "table"


def split_columns(columns: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in columns.split(",") if name.strip())


def read(file: Path, hints: Hints) -> "Data":
    """Reads a data file, and says what it was taken for."""
    data = read_data(file, hints, lambda line: note(with_flags(line)))
    note(f"read {data}")
    return data


def print_records(form: Format, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if form == "json":
        print_json([dict(zip(header, row, strict=True)) for row in rows])
        return
    # A CSV file is UTF-8 whatever the terminal is, and so reads back as it was written.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    write_csv(sys.stdout, header, rows)


def note_more(total: int, shown: int) -> None:
    if total > shown:
        note(f"{total - shown:,} more: raise --top, or print all with --csv or --json")
