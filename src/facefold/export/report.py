"""What an export did, or would do, and whether that is what was asked for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from facefold.catalog.ledger import TOP
from facefold.export.audience import Reason
from facefold.export.folders import Folders
from facefold.export.originals import UNPLUGGED
from facefold.export.plan import Action, ExportPlan
from facefold.export.zips import Zip
from facefold.records import Skipped
from facefold.wording import count


class Change(NamedTuple):
    """One file in OUT. The paths are strings, since there may be 100,000 changes."""

    action: Action
    path: str
    source: str
    """Its original; for a move, where it was before. A zip has none."""


@dataclass(frozen=True, slots=True)
class ExportReport:
    """`photos` is the sum of the eight counts that follow it."""

    photos: int
    """The originals that this export covers."""
    exported: int
    """Those that are now in the folder of everyone who is to get them."""
    duplicates: int
    """Copies of another original, identical or smaller, which stands for them."""
    without_people: int
    hidden: int
    """Those that show only hidden people."""
    not_chosen: int
    """Those that `only`, or a doubt, gives to nobody."""
    withheld: int
    """Those that show someone who opted out, or may."""
    references: int
    """Photos that people were enrolled from."""
    not_exported: int
    """Those missing from a folder. `skipped` says why."""

    written: int
    """Photo files in OUT, like the next three: a photo of two people counts twice."""
    moved: int
    unchanged: int
    removed: int
    sidecars: int
    """Sidecars written, moved or removed."""

    folders: dict[str, int]
    """The name of each folder or zip, with the number of these photos in it."""
    changes: tuple[Change, ...]
    skipped: tuple[Skipped, ...]
    """Originals and sidecars that could not be exported."""
    kept: tuple[Skipped, ...]
    """Files in OUT that were edited, or are out of date but may not be removed."""
    got_nothing: tuple[str, ...]
    """The named people for whom there is no photo."""
    failure: str | None
    """Why OUT is not what was asked for. None if it is."""
    opted_out: tuple[str, ...] = ()
    """The people whose photos are withheld."""
    doubtful: tuple[Skipped, ...] = ()
    """Photos that a guest gets only once their face in it is confirmed."""


@dataclass
class Tally:
    """Where the photos that an export covers are to go."""

    files: dict[str, int] = field(default_factory=dict)
    """The number of originals that each photo is, for those that go somewhere."""
    left_out: Counter[Reason] = field(default_factory=Counter)
    got_nothing: tuple[str, ...] = ()


def report_of(
    tally: Tally,
    plan: ExportPlan,
    out: Path,
    folders: Folders | None,
    zips: Sequence[Zip] = (),
    leaks: Sequence[Path] = (),
) -> ExportReport:
    """`leaks` are the files in OUT that should have been withheld, and could not be removed."""
    photo_steps = [step for step in plan.steps if not step.entry.pattern]
    actions = Counter[str](step.action for step in photo_steps)
    actions["unchanged"] = plan.unchanged.total()
    filled, changes = _in_folders(plan, folders) if folders else ({}, [])
    for each in zips:
        if each.failed:
            continue
        actions["write"] += len(each.photos - each.before)
        actions["remove"] += len(each.before - each.photos)
        actions["unchanged"] += len(each.before & each.photos)
        if each.parts:
            filled[each.name] = len(each.photos)
        if each.sources or not each.parts:
            changes.append(Change("write" if each.parts else "remove", str(out / each.name), ""))
    files, left_out = sum(tally.files.values()), tally.left_out
    return ExportReport(
        photos=files + left_out.total(),
        exported=len(tally.files) - len(plan.missing),
        duplicates=files - len(tally.files),
        without_people=left_out["without_people"],
        hidden=left_out["hidden"],
        not_chosen=left_out["not_chosen"],
        withheld=left_out["withheld"],
        references=left_out["references"],
        not_exported=len(plan.missing),
        written=actions["write"],
        moved=actions["move"],
        unchanged=actions["unchanged"],
        removed=actions["remove"],
        sidecars=len(plan.steps) - len(photo_steps),
        folders=filled,
        changes=tuple(changes),
        skipped=tuple(Skipped(Path(path), reason) for path, reason in sorted(plan.skipped.items())),
        kept=tuple(plan.kept),
        got_nothing=tally.got_nothing,
        failure=_leaking(leaks) or _lacking(plan.skipped, len(plan.missing), len(tally.files)),
    )


def _in_folders(plan: ExportPlan, folders: Folders) -> tuple[dict[str, int], list[Change]]:
    arrived = (
        step.entry.folder
        for step in plan.steps
        if step.action != "remove" and not step.entry.pattern and step.entry not in plan.dead
    )
    filled = {
        folders.claims[key].name if key != TOP else ".": photos
        for key, photos in sorted((plan.unchanged + Counter(arrived)).items())
    }
    changes = [
        Change(
            step.action,
            folders.path(step.entry.folder, step.entry.name),
            step.old.path if step.old and step.action == "move" else step.entry.source,
        )
        for step in plan.steps
    ]
    return filled, changes


def _leaking(leaks: Sequence[Path]) -> str | None:
    if not leaks:
        return None
    return (
        f"{count(len(leaks), 'file')} with photos that must go to nobody could not be removed, "
        f"such as {leaks[0]}. Move them away before you hand anything over"
    )


def _lacking(skipped: Mapping[str, str], missing: int, wanted: int) -> str | None:
    if not skipped:
        return None
    reason = Counter(skipped.values()).most_common(1)[0][0]
    path = min(path for path, why in skipped.items() if why == reason)
    what = f"{missing:,} of {count(wanted, 'photo')}" if missing else count(len(skipped), "sidecar")
    if reason == UNPLUGGED:
        return (
            f"{what} could not be exported, because originals such as {path} are not there. Plug "
            "in their drive. If they moved, scan their new place; if they are gone for good, "
            "use `facefold forget`"
        )
    return f"{what} could not be exported. {path}: {reason}"
