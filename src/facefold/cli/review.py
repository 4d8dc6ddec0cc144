"""`facefold review`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from facefold.cli.options import LibraryFolder, open_library
from facefold.cli.output import note, say

app = typer.Typer()


@app.command()
def review(
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", show_default=False, help="Default: any free."),
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    library: LibraryFolder = None,
) -> None:
    """Name and correct people in your browser."""
    from facefold.web import ReviewServer

    with open_library(library) as opened, suppress(KeyboardInterrupt):
        server = ReviewServer(opened, port)
        say(server.address)
        sys.stdout.flush()
        note("The review page is at that address, on this computer only. Ctrl-C closes it.")
        if not no_browser:
            server.open_browser()
        server.run()
    note("Closed. Every change was saved when you made it.")
