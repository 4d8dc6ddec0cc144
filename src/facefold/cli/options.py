"""Options that several commands share, and the library that they choose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facefold.cli.progress import progress_bar
from facefold.records import Device, LinkMode

if TYPE_CHECKING:
    from facefold.library import Library

LibraryFolder = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Default: FACEFOLD_LIBRARY, else your user data folder.",
    ),
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME_OR_FOLDER",
        help="The pack for a new library. Default: FACEFOLD_MODEL, else sface.",
    ),
]
DeviceOption = Annotated[Device, typer.Option("--device", help="Where the networks run.")]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Worker processes. Default: one per core.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Read the photos on this Dask cluster."),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="GLOB", help="Leave out matching files and folders."),
]
NoVideos = Annotated[bool, typer.Option("--no-videos", help="Leave videos out.")]
Download = Annotated[
    bool, typer.Option("--download", help="Read files that are only in iCloud or OneDrive, too.")
]
Method = Annotated[Literal["whispers", "felzenszwalb"], typer.Option("--method")]
Cutoff = Annotated[
    float | None,
    typer.Option("--cutoff", min=0, max=2, help="A cosine distance. Default: from the library."),
]
Weighting = Annotated[Literal["auto", "uniform", "inverse-square"], typer.Option("--weighting")]
Seed = Annotated[int, typer.Option("--seed", min=0)]
Link = Annotated[
    Literal["hard", "symbolic"] | None, typer.Option("--link", help="Make links, not copies.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change; write nothing.")]
Anew = Annotated[
    bool, typer.Option("--anew", help="OUT was deleted, and is not just unplugged: make it again.")
]
PersonArgument = Annotated[str, typer.Argument(metavar="PERSON", help="An id or a name.")]
Photos = Annotated[
    list[Path], typer.Argument(metavar="PHOTOS...", help="Folders or files.", readable=False)
]

given_first: dict[str, Path | str | None] = {}
"""`--library` and `--model` as they stood before the command's name."""


def library_words(folder: Path | None) -> list[str | Path]:
    """What another command needs to reach the same library."""
    chosen = folder or given_first.get("library")
    return ["--library", chosen] if chosen else []


def link_mode(link: str | None) -> LinkMode:
    return "copy" if link is None else "hardlink" if link == "hard" else "symlink"


@contextmanager
def open_library(
    folder: Path | None,
    model: str | None = None,
    device: Device = "auto",
    *,
    missing: Literal["fail", "create", "empty"] = "fail",
) -> Iterator[Library]:
    """With a progress bar, which is gone when the block ends: print results after it.

    With `missing="empty"`, the default library looks empty until a scan has made it.
    """
    from facefold.catalog.schema import is_library
    from facefold.library.library import Library, default_folder

    chosen = folder or given_first.get("library")
    with ExitStack() as stack:
        is_stand_in = missing == "empty" and not chosen and not is_library(default_folder())
        if is_stand_in:
            from tempfile import TemporaryDirectory

            chosen = stack.enter_context(TemporaryDirectory())
        progress, notify = stack.enter_context(progress_bar())
        library = Library(
            chosen,
            model=model or given_first.get("model"),
            device=device,
            progress=progress,
            notify=notify,
            create=missing == "create" or is_stand_in,
        )
        if is_stand_in:
            library.folder = default_folder()
        yield stack.enter_context(library)
