"""A decoded frame as a photo: upright, with square pixels, and in ordinary colours."""

from functools import cache

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from facefold.photos.colour import Pixels
from facefold.photos.dates import PhotoDate
from facefold.photos.decoders import Decoder, upright
from facefold.photos.orientation import TURNS, Turn

_ORIENTATION_OF = {turn: orientation for orientation, turn in TURNS.items()}
_WHITE = 203.0
"""Candelas a square metre: paper white in HDR, by ITU-R BT.2408."""
_KNEE = 0.6
"""Of white. Skin lies below, and stays as it is; all that is brighter shares the rest."""
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


class FrameDecoder(Decoder):
    """Converts to RGB at 1/2, 1/4 or 1/8 of the size for less work."""

    def __init__(self, frame: VideoFrame, pixel_shape: float, date: PhotoDate | None) -> None:
        self._frame, self._name = frame, "video"
        stretch = pixel_shape if 0.25 <= pixel_shape <= 4 else 1
        self._size = (round(frame.width * stretch), frame.height)
        self.orientation, self.date = _orientation(frame), date
        self.xmp, self.iptc, self.pages = [], b"", 1

    def reduction(self, scale: float) -> int:
        return next((n for n in (8, 4, 2) if n * scale <= 1 and n * n < min(self._size)), 1)

    def decode(self, reduction: int) -> Pixels:
        frame = self._frame
        size = (-(-self._size[0] // reduction), -(-self._size[1] // reduction))
        if frame.interlaced_frame and reduction == 1:
            # The two fields show two moments, and whatever moves is combed. One is enough.
            field = _rgb(frame, frame.width, frame.height)[::2]
            pixels = np.asarray(cv2.resize(field, size))
        else:
            pixels = _rgb(frame, *size)
        if frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67):
            pixels = np.asarray(cv2.LUT(pixels, _tone_curve(frame.color_trc)))
        if frame.color_primaries == ColorPrimaries.BT2020:
            # The matrix is meant for linear light. On skin it is within a few levels without.
            pixels = np.asarray(cv2.transform(pixels, _BT2020_TO_BT709))
        return upright(np.ascontiguousarray(pixels), self.orientation)


def _rgb(frame: VideoFrame, width: int, height: int) -> Pixels:
    converted = VideoReformatter().reformat(
        frame, width, height, "rgb24", interpolation="AREA", threads=1
    )
    return converted.to_ndarray().astype(np.uint8, copy=False)


def _orientation(frame: VideoFrame) -> int:
    """From the display matrix, which takes (x, y) to (a x + c y, b x + d y)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    swap = abs(b) > abs(a)
    return _ORIENTATION_OF[Turn(swap, (c if swap else a) < 0, (b if swap else d) < 0)]


@cache
def _tone_curve(transfer: int) -> Pixels:
    """From PQ or HLG, by ITU-R BT.2100, to the values of an ordinary screen."""
    signal = np.linspace(0, 1, 256)
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        light = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** 6.277395
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = light / _WHITE
    rolled = _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))
    curve: Pixels = (np.minimum(light, rolled.clip(_KNEE)) ** (1 / 2.2) * 255 + 0.5).astype(
        np.uint8
    )
    return curve
