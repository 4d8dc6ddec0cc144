"""Groups faces into people: arrays in, arrays out. docs/grouping.md has the reasons."""

from facefold.people.grouping.faces import NOBODY, WEAK, Calibration, FaceSet, Grouping
from facefold.people.grouping.run import group_faces

__all__ = ["NOBODY", "WEAK", "Calibration", "FaceSet", "Grouping", "group_faces"]
