"""`facefold models`: the packs, and changing a library's."""

from dataclasses import asdict
from typing import Annotated

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.output import AsJson, print_json, print_table, say

app = typer.Typer()
models = typer.Typer()
app.add_typer(models, name="models")


@models.callback(invoke_without_command=True)
def listing(
    context: typer.Context, as_json: AsJson = False, folder: opt.LibraryFolder = None
) -> None:
    """List the model packs, or switch to another."""
    if context.invoked_subcommand:
        opt.given_first["library"] = folder or opt.given_first.get("library")
        return
    from facefold.vision.packs import PackListing, available_packs

    with opt.open_library(folder, missing="empty") as library:
        used = library.pack_name()
    packs = available_packs()
    if used and used not in (pack.name for pack in packs):
        packs.append(PackListing(used, "chosen by you", "", ready=True))
    if as_json:
        print_json([asdict(pack) | {"in_use": pack.name == used} for pack in packs])
        return
    print_table(
        ["pack", "state", "licence", "what it is"],
        (
            [
                pack.name,
                "in use" if pack.name == used else "ready" if pack.ready else "not here",
                pack.licence,
                pack.description,
            ]
            for pack in packs
        ),
    )


@models.command()
def use(
    model: Annotated[str, typer.Argument(metavar="NAME_OR_FOLDER")],
    device: opt.DeviceOption = "auto",
    workers: opt.Workers = None,
    scheduler: opt.Scheduler = None,
    folder: opt.LibraryFolder = None,
) -> None:
    """Describe every face again with another pack, keeping all decisions."""
    with opt.open_library(folder, device=device, missing="create") as library:
        report = library.use_model(model, workers=workers, scheduler=scheduler)
        name, status = library.pack_name(), library.status()
    say(f"This library now uses {name}.")
    if status.files:
        summaries.scan_summary(report)
        summaries.people_summary(status)
