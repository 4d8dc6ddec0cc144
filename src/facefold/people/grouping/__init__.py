"""Groups faces into people: arrays in, arrays out. docs/grouping.md has the reasons."""

import math
from typing import get_args, get_type_hints

from facefold.errors import InputError
from facefold.people.faces import NOBODY, WEAK, Calibration, FaceSet, Grouping
from facefold.records import GroupSettings

__all__ = ["NOBODY", "WEAK", "Calibration", "FaceSet", "Grouping", "group_faces"]

_DEFAULTS = GroupSettings()


def group_faces(
    faces: FaceSet,
    match_distance: float,
    settings: GroupSettings = _DEFAULTS,
    *,
    calibration: Calibration | None = None,
    corrected: bool = False,
) -> Grouping:
    """Groups all faces or, given an earlier grouping's `calibration`, places only the fresh ones.

    Pinned faces keep their person, rejections and birth dates hold, and groups inherit the ids in
    `faces.person`. With `corrected`, the unconfirmed faces of look-alikes are placed again too.
    The order of the rows and the number of threads make no difference. Memory grows with the
    number of faces, never with its square.

    >>> group_faces(FaceSet.of([[1, 0.1], [1, 0], [0, 1]]), match_distance=0.6).person
    array([ 1,  1, -1])
    """
    # Imported here, so that the records cost no more than NumPy.
    from facefold.people.grouping.run import group_all, group_fresh

    _check(match_distance, settings)
    if not len(faces):
        unknown = Calibration(settings.cutoff or match_distance)
        return Grouping(faces.person.copy(), faces.centrality.copy(), calibration or unknown)
    if calibration is None:
        return group_all(faces, match_distance, settings)
    return group_fresh(faces, match_distance, settings, calibration, corrected)


def _check(match_distance: float, settings: GroupSettings) -> None:
    for name, value in (("match_distance", match_distance), ("the cutoff", settings.cutoff)):
        if value is not None and not (math.isfinite(value) and 0 < value <= 2):
            raise InputError(f"{name} is a cosine distance, above 0 and at most 2, not {value}")
    for name in ("method", "weighting"):
        choices = get_args(get_type_hints(GroupSettings)[name])
        if (choice := getattr(settings, name)) not in choices:
            raise InputError(f"the {name} must be one of {', '.join(choices)}, not {choice!r}")
