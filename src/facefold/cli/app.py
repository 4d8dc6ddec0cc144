"""The `facefold` command, and the one place where errors become exit codes."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from facefold.cli import (
    decisions,
    evaluate,
    finding,
    listing,
    methods,
    models,
    options,
    plot,
    recognition,
    review,
    sorting,
    updating,
)
from facefold.cli.interrupt import stopping_on_ctrl_c
from facefold.cli.output import note, with_flags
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
for commands in (
    *(sorting, updating, review, listing, finding, decisions, recognition),
    *(models, evaluate, plot, methods),
):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"facefold {version('facefold')}")
        raise typer.Exit


@app.callback()
def _before_the_command(
    folder: options.LibraryFolder = None,
    model: options.Model = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    options.given_first.update(library=folder, model=model)


def main() -> None:
    # Searching the objects of NumPy, SciPy and Numba for cycles, as they load and again at exit,
    # would take a tenth of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if "" in sys.argv:
        # As a path it would be the working folder.
        note("error: an argument is empty; is a shell variable not set?")
        sys.exit(2)
    try:
        with stopping_on_ctrl_c():
            app(prog_name="facefold")
    except FacefoldError as error:
        note(with_flags(f"error: {error}"))
        sys.exit(1)
    except OSError as error:
        where = f": {os.fsdecode(error.filename)}" if error.filename else ""
        note(f"error: {error.strerror or error}{where}")
        sys.exit(1)
