"""The `facefold` command, and the one place where errors become exit codes."""

import io
import os
import sys

import typer

from facefold.cli import methods
from facefold.cli.output import note
from facefold.errors import FacefoldError

# Plain help: rendering it with Rich would triple the time of `--help`.
app = typer.Typer(
    help="Sort your own photos by who is in them, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


app.add_typer(methods.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="facefold")
    except FacefoldError as error:
        note(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        where = f": {os.fsdecode(error.filename)}" if error.filename else ""
        note(f"error: {error.strerror or error}{where}")
        sys.exit(1)
