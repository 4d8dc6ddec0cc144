"""Eigenfaces, which on a table of measurements is principal component analysis."""

from facefold.eigenfaces.fitting import fit_eigenfaces
from facefold.eigenfaces.images import grey, mask_backdrop
from facefold.eigenfaces.space import FaceSpace, Unlikeness

__all__ = ["FaceSpace", "Unlikeness", "fit_eigenfaces", "grey", "mask_backdrop"]
