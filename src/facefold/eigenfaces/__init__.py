"""Eigenfaces, which on a table of measurements is principal component analysis."""

from facefold.eigenfaces.face_space import FaceSpace, Unlikeness, fit_eigenfaces
from facefold.eigenfaces.preprocessing import grey, mask_backdrop, normalize
from facefold.eigenfaces.recognizer import Recognizer, Verdict, fit_recognizer

__all__ = [
    "FaceSpace",
    "Recognizer",
    "Unlikeness",
    "Verdict",
    "fit_eigenfaces",
    "fit_recognizer",
    "grey",
    "mask_backdrop",
    "normalize",
]
