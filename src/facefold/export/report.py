"""What an export did, or would do."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from facefold.catalog.ledger import TOP
from facefold.export.folders import Folders
from facefold.export.plan import Action, ExportPlan
from facefold.records import Skipped


class Change(NamedTuple):
    """One file in OUT. The paths are strings, since there may be 100,000 changes."""

    action: Action
    path: str
    source: str
    """Its original; for a move, where it was before."""


@dataclass(frozen=True, slots=True)
class ExportReport:
    """`photos` = `exported` + `duplicates` + `without_people` + `not_exported`."""

    photos: int
    """The originals that this export covers."""
    exported: int
    """Those that are now in the folder of everyone in them."""
    duplicates: int
    """Byte-identical copies of another original, which stands for them."""
    without_people: int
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
    """The name of each folder, with the number of these photos in it."""
    changes: tuple[Change, ...]
    skipped: tuple[Skipped, ...]
    """Originals and sidecars that could not be exported."""
    kept: tuple[Skipped, ...]
    """Files in OUT that were edited, or are out of date but may not be removed."""


def report_of(
    photos: Mapping[str, int], wanted: Mapping[str, object], plan: ExportPlan, folders: Folders
) -> ExportReport:
    done = plan.steps
    photo_steps = [step for step in done if not step.entry.pattern]
    actions = Counter(step.action for step in photo_steps)
    filled = plan.unchanged + Counter(s.entry.folder for s in photo_steps if s.action != "remove")
    files = sum(photos.values())
    with_people = sum(photos[photo] for photo in wanted)
    changes = (
        Change(
            step.action,
            folders.path(step.entry.folder, step.entry.name),
            step.old.path if step.old and step.action == "move" else step.entry.source,
        )
        for step in done
    )
    return ExportReport(
        photos=files,
        exported=len(wanted) - len(plan.missing),
        duplicates=with_people - len(wanted),
        without_people=files - with_people,
        not_exported=len(plan.missing),
        written=actions["write"],
        moved=actions["move"],
        unchanged=plan.unchanged.total(),
        removed=actions["remove"],
        sidecars=len(done) - len(photo_steps),
        folders={
            folders.claims[key].name if key != TOP else ".": count
            for key, count in sorted(filled.items())
        },
        changes=tuple(changes),
        skipped=tuple(Skipped(Path(path), reason) for path, reason in sorted(plan.skipped.items())),
        kept=tuple(plan.kept),
    )
