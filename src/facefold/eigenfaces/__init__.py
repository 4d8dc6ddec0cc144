"""Eigenfaces, which on a table of measurements is principal component analysis."""

from facefold.eigenfaces.face_space import FaceSpace, Unlikeness, fit_eigenfaces
from facefold.eigenfaces.preprocessing import grey, mask_backdrop

__all__ = ["FaceSpace", "Unlikeness", "fit_eigenfaces", "grey", "mask_backdrop"]
