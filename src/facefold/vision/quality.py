"""How far a face's descriptor can be trusted."""

from typing import NamedTuple

import cv2
import numpy as np

from facefold.vision.align import arcface, similarity
from facefold.vision.networks import Floats, Image

_FRONTAL = np.array(arcface().points)
_SHARPNESS_SIDE = 64


class Signals(NamedTuple):
    """What can be measured of one face without knowing any other."""

    size: float
    """The shorter side of the box, in pixels of the full-size photo."""
    sharpness: float
    """Fine detail over coarser detail, in the middle of the crop: about 2.3 when sharp."""
    pose: float
    """How far the landmarks lie from a frontal face's, as a share of their spread."""
    score: float
    """The detector's score: 0 where it is doubtful, 1 at its best."""


def measure(crop: Image, box: Floats, landmarks: Floats, score: float) -> Signals:
    """The signals of a face, from its aligned crop and its place in the photo."""
    return Signals(float(box[2:].min()), _sharpness(crop), _pose(landmarks), score)


def face_quality(signals: Signals) -> float:
    """From 0 to 1. One bad signal is enough to make a face weak, and so are several poor ones."""
    return (
        _ramp(signals.size, 14, 46)
        * _ramp(signals.sharpness, 1.32, 1.95)
        * _ramp(signals.pose, 0.7, 0.15)
        * _ramp(signals.score, 0.3, 0.85)
    )


def _ramp(value: float, worst: float, best: float) -> float:
    return min(max((value - worst) / (best - worst), 0.0), 1.0)


def _sharpness(crop: Image) -> float:
    border = len(crop) // 6
    grey = cv2.cvtColor(crop[border:-border, border:-border], cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (_SHARPNESS_SIDE, _SHARPNESS_SIDE))
    # A ratio of two bands ignores contrast, and neither band holds the noise of single pixels.
    fine, coarse = (_detail(grey.astype(np.float32), sigma) for sigma in (1, 2))
    return fine / (coarse + 0.1)


def _detail(grey: Floats, sigma: float) -> float:
    return float(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), sigma), cv2.CV_32F).std())


def _pose(landmarks: Floats) -> float:
    fit = similarity(landmarks, _FRONTAL)
    misses = landmarks @ fit[:, :2].T + fit[:, 2] - _FRONTAL
    return float(np.linalg.norm(misses) / np.linalg.norm(_FRONTAL - _FRONTAL.mean(axis=0)))
