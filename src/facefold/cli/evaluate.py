"""`facefold evaluate`: how well grouping and recognition do on labelled photos."""

from collections.abc import Iterable
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facefold.cli import options as opt
from facefold.cli.methods.shared import Comments, Decimal, Encoding, checked_picture
from facefold.cli.output import AsJson, note, print_json, print_table, say
from facefold.cli.progress import progress_bar
from facefold.datafiles.hints import Hints
from facefold.files import CATALOG
from facefold.records import GroupSettings
from facefold.wording import count

if TYPE_CHECKING:
    from facefold.people.evaluation.halves import HalfAndHalf
    from facefold.people.evaluation.report import Evaluation
    from facefold.people.evaluation.separation import Separation

app = typer.Typer()

Labelled = Annotated[
    Path,
    typer.Argument(
        metavar="LABELLED",
        help="A folder per person, or a CSV table with the columns path, person and perhaps x, y.",
    ),
]
Plot = Annotated[
    Path | None,
    typer.Option(metavar="PICTURE", callback=checked_picture, help="Draw the distances."),
]
Keep = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep the scan in this library, for a quick next run."),
]
PackOf = Annotated[
    Path | None,
    typer.Option("--library", metavar="DIR", help="Use this library's pack; add nothing to it."),
]

_SHOWN = 5


@app.command()
def evaluate(
    labelled: Labelled,
    method: opt.Method = "whispers",
    cutoff: opt.Cutoff = None,
    weighting: opt.Weighting = "auto",
    seed: opt.Seed = 0,
    plot: Plot = None,
    as_json: AsJson = False,
    keep: Keep = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    comments: Comments = None,
    model: opt.Model = None,
    device: opt.DeviceOption = "auto",
    workers: opt.Workers = None,
    folder: PackOf = None,
) -> None:
    """Score grouping and recognition on labelled photos."""
    from facefold.library.evaluating import evaluate

    with progress_bar() as (progress, notify):
        result = evaluate(
            labelled,
            GroupSettings(method, cutoff, weighting, seed),
            model=model or opt.given_first.get("model") or _pack_of(folder),
            keep=keep,
            hints=Hints(decimal=decimal, encoding=encoding, comments=comments),
            device=device,
            workers=workers,
            progress=progress,
            notify=notify,
        )
    if as_json:
        fields = asdict(result)
        del fields["distances"]
        print_json(fields.pop("scores") | fields)
    else:
        _print_report(result)
    if plot:
        _draw(result, plot)


def _pack_of(folder: Path | None) -> str | None:
    chosen = folder or opt.given_first.get("library")
    if not chosen or not (Path(chosen).expanduser() / CATALOG).exists():
        return None
    with opt.open_library(folder) as library:
        return library.pack_name()


def _print_report(result: "Evaluation") -> None:
    scores = result.scores
    say(
        f"{count(result.labelled, 'labelled face')} of {count(scores.people, 'person', 'people')} "
        f"came out as {count(scores.groups, 'group')}, at cutoff {result.cutoff:.3g}."
    )
    if result.missed:
        photos = _some(str(Path(*path.parts[-2:])) for path in result.missed)
        say(f"Not found, and counted as errors: {count(len(result.missed), 'face')}, in {photos}.")
    if result.unlabelled:
        say(f"Without a label, and in no score: {count(result.unlabelled, 'face')}.")
    if result.repeated:
        say(f"Left out as repeats, or copies of a photo: {count(result.repeated, 'label')}.")
    if result.guessed:
        say(f"Matched by likeness or size, for want of x and y: {count(result.guessed, 'label')}.")
    say()
    rows = {"Pairwise": scores.pairwise, "BCubed": scores.bcubed}
    print_table(
        ["", "Precision", "Recall", "F"],
        ([name, *(f"{value:.4f}" for value in astuple(one))] for name, one in rows.items()),
    )
    say(f"NMI       {scores.nmi:.4f}")
    splits = (f"{split.person}: {_some(map(str, split.pieces))}" for split in result.splits)
    _section("Worst splits (faces in each piece)", splits)
    merges = (_some(f"{name}: {n}" for name, n in one.people.items()) for one in result.merges)
    _section("Worst merges (faces of each person)", merges)
    if result.separation:
        _print_separation(result.separation, result.match_distance)
    if result.recognition:
        _print_recognition(result.recognition)


def _some(items: Iterable[str]) -> str:
    listed = list(items)
    more = f" and {len(listed) - _SHOWN:,} more" if len(listed) > _SHOWN else ""
    return ", ".join(listed[:_SHOWN]) + more


def _section(title: str, lines: Iterable[str]) -> None:
    say()
    say(title)
    for line in list(lines)[:_SHOWN] or ["none"]:
        say(f"  {line}")


def _print_separation(apart: "Separation", match_distance: float) -> None:
    say()
    rows = {"Same person": apart.same, "Different people": apart.different}
    print_table(
        ["Distances", "Pairs", "1%", "5%", "Median", "95%", "99%"],
        (
            [name, f"{one.pairs:,}", *(f"{value:.3f}" for value in astuple(one)[1:])]
            for name, one in rows.items()
        ),
    )
    say(
        f"The best cutoff for pairs is {apart.best_cutoff:.3g}, with {apart.accuracy:.2%} right. "
        f"The pack's match distance is {match_distance:.3g}."
    )


def _print_recognition(half: "HalfAndHalf") -> None:
    lines = [
        f"the nearest person is the right one: {half.nearest:.2%}",
        f"named rightly {half.right:.2%}, wrongly {half.wrong:.2%}, unknown {half.unknown:.2%}",
    ]
    if half.strangers:
        lines.append(f"strangers given a name: {half.strangers_named:,} of {half.strangers:,}")
    people = count(half.people, "person", "people")
    _section(f"Trained on half the photos of {people}, tested on {half.tested:,} more", lines)


def _draw(result: "Evaluation", picture: Path) -> None:
    from facefold.plots import plot_distances, save_figure

    same, different = result.distances
    title = "Pairs of labelled faces, and the grouping's cutoff"
    distances = {"same person": same, "different people": different}
    save_figure(plot_distances(distances, result.cutoff, title=title), picture)
    note(f"Wrote {picture}")
