"""What the networks of a pack do. Images are (height, width, 3) arrays of 8-bit RGB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]

MIRRORED_ORDER = [1, 0, 2, 4, 3]
"""The five landmarks with left and right swapped, as a mirror shows them."""


class Detections(NamedTuple):
    """Faces in pixels of the image that the detector was given."""

    boxes: Floats
    """(n, 4): left, top, width, height."""
    landmarks: Floats
    """(n, 5, 2): eyes, nose and mouth corners, each pair from the image's left to its right."""
    scores: Floats


class Detector(Protocol):
    confident: float
    """The score from which a detection is nearly always a face."""
    doubtful: float
    """The score under which a detection is not worth a second look."""

    def detect(self, image: Image) -> Detections:
        """Faces scoring `doubtful` or more, overlaps removed, in an image of any size as it is."""


class Embedder(Protocol):
    size: int
    """The side of the square crop that the network takes."""
    mirrors: bool
    """Whether `embed` already averages each crop with its mirror image."""

    def transform(self, box: Floats, landmarks: Floats) -> Floats:
        """The 2 x 3 affine map from the image to the crop of one face."""

    def embed(self, crops: Sequence[Image]) -> Floats:
        """(n, d) descriptors, not yet scaled to unit length."""


@dataclass(frozen=True)
class Networks:
    """A pack, loaded."""

    detector: Detector
    embedder: Embedder
    match_distance: float
    """The cosine distance that best tells same from different."""
