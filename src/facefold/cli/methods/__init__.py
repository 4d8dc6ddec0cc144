"""The four methods as commands, on any data."""

import typer

from facefold.cli.methods.cluster import cluster
from facefold.cli.methods.eigenfaces import eigenfaces
from facefold.cli.methods.rank import rank
from facefold.cli.methods.segment import segment

app = typer.Typer()
for command in (cluster, rank, segment, eigenfaces):
    app.command()(command)
