"""Which pack a library uses. It keeps to one, since two kinds of descriptor cannot be compared."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING

from facefold.catalog import photos, settings
from facefold.catalog.database import Database
from facefold.errors import InputError, ModelError
from facefold.records import Notify, PackInUse

if TYPE_CHECKING:
    from facefold.vision.packs import Pack

OWN_PACK = "own descriptors"


def pack_to_run(db: Database, model: str | os.PathLike[str] | None, notify: Notify) -> Pack:
    """The pack to run, which is the one that described the faces so far."""
    from facefold.vision.packs import find_pack

    stored = settings.pack(db)
    used = stored if photos.any_at_all(db) else None
    if used and used.name == OWN_PACK:
        raise ModelError("this library holds your own descriptors, so it cannot read photos")
    chosen = None if used else os.environ.get("FACEFOLD_MODEL")
    pack = find_pack(model or chosen or (stored.name if stored else None), notify)
    if used and used.fingerprint != pack.fingerprint:
        what = "its files have changed" if used.name == pack.name else f"not {pack.name}"
        raise ModelError(
            f"this library uses the pack {used.name}, {what}. To switch and keep every "
            f"decision, run: facefold models use {pack.name}"
        )
    adopt(db, pack)
    return pack


def adopt(db: Database, pack: Pack) -> None:
    new = PackInUse(pack.name, pack.fingerprint, pack.match_distance)
    if new != settings.pack(db):
        settings.set_pack(db, new)


def adopt_own(db: Database, size: int, match_distance: float) -> PackInUse:
    """For the user's own descriptors, of this many numbers."""
    if not (math.isfinite(match_distance) and 0 < match_distance < 2):
        raise InputError(f"match_distance must lie between 0 and 2, not {match_distance}")
    pack = PackInUse(OWN_PACK, f"own, {size} numbers", float(match_distance))
    used = settings.pack(db)
    if used and used.fingerprint != pack.fingerprint and photos.any_at_all(db):
        raise ModelError(
            f"this library holds another kind of descriptor ({used.name}: {used.fingerprint}), "
            "and two kinds cannot be compared; use a new library"
        )
    settings.set_pack(db, pack)
    return pack
