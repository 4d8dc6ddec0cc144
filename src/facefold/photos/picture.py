"""The one way from a file to upright 8-bit RGB pixels."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from facefold.errors import PhotoError
from facefold.photos.formats import format_of, why_unread
from facefold.photos.reading import read_bytes

if TYPE_CHECKING:
    from PIL.Image import Exif

    from facefold.photos.colour import Pixels
    from facefold.photos.decoders import Decoder


class Picture:
    """An opened photo. Only its header has been read until `pixels` is called."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._decoded: dict[int, Pixels] = {}
        self.width, self.height = decoder.upright_size
        """Of the upright photo at full size."""
        self.orientation = decoder.orientation
        """How the stored pixels were turned to stand upright, from 1 to 8 as in EXIF."""
        self.date = decoder.date
        """When it was taken, and what says so."""
        self.taken: datetime | None = self.date and self.date.taken.replace(microsecond=0)
        """The same without the source, trusted or not."""
        self.xmp: list[bytes] = decoder.xmp
        """The embedded packets."""
        self.iptc = decoder.iptc
        """The older block of captions and keywords, or nothing."""
        self.pages = decoder.pages
        """How many the file has. Only a TIFF has more than one."""

    def pixels(self, scale: float = 1.0) -> Pixels:
        """The cheapest decode that is at least `scale` times the full size. It may be larger.

        The array is shared between calls, so copy it before drawing on it.
        """
        wanted = self._decoder.reduction(scale)
        at_hand = [reduction for reduction in self._decoded if reduction <= wanted]
        if at_hand:
            return self._decoded[max(at_hand)]
        self._decoded[wanted] = self._decoder.decode(wanted)
        return self._decoded[wanted]

    def exif(self) -> Exif:
        return self._decoder.exif()

    def profile(self) -> bytes | None:
        """The ICC profile that `pixels` are in. It is near sRGB, for which None stands."""
        return self._decoder.profile()


def open_photo(source: Path | bytes, page: int = 0, *, at_least: int | None = None) -> Picture:
    """Open a photo by its content, whatever its name. Raises `PhotoError` with the reason.

    A RAW file whose preview is shorter than `at_least` pixels is developed at full size.
    """
    data = source if isinstance(source, bytes) else read_bytes(Path(source))
    return Picture(_decoder_for(data, page, at_least))


def _decoder_for(data: bytes, page: int, at_least: int | None) -> Decoder:
    """A file's first bytes choose its decoder, and no other is tried."""
    from facefold.photos import decoders, raw

    name = format_of(data)
    if name is None:
        raise PhotoError(why_unread(data))
    with decoders.decoding(name):
        if name == "RAW" or (name == "TIFF" and raw.is_raw_tiff(data)):
            return raw.preview_decoder(data, at_least)
        return (decoders.JpegDecoder if name == "JPEG" else decoders.Decoder)(data, name, page)


def jpeg_bytes(pixels: Pixels, *, quality: int = 85) -> bytes:
    """RGB pixels as a JPEG file."""
    import numpy as np
    import simplejpeg

    contiguous = np.ascontiguousarray(pixels)
    return bytes(simplejpeg.encode_jpeg(contiguous, quality, colorsubsampling="420", fastdct=True))
