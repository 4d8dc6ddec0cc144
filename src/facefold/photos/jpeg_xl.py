"""JPEG XL as a Pillow image. libjxl decodes it; the size and the metadata are read here, since its
binding gives neither without the pixels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageFile

from facefold.photos.boxes import boxes
from facefold.photos.formats import MAX_XMP_BYTES
from facefold.photos.orientation import TURNS

_CODESTREAM = b"\xff\x0a"
_HEADER_BYTES = 16
_SIDE_BITS = (9, 13, 18, 30)
_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


class JxlImageFile(ImageFile.ImageFile):
    """The first frame, turned upright as its header says. EXIF has no say in that."""

    format = "JXL"

    def _open(self) -> None:
        assert self.fp
        self._encoded: bytes | None = self.fp.read()
        parts = {b"jxlc": self._encoded[:_HEADER_BYTES]}
        if not self._encoded.startswith(_CODESTREAM):
            parts = dict(reversed(list(self._parts())))
        width, height, orientation = _header(parts[b"jxlc"])
        self._size = (height, width) if TURNS[orientation].swap else (width, height)
        self._mode = "RGB"
        self.info["original_orientation"] = orientation
        if exif := parts.get(b"Exif"):
            self.info["exif"] = exif[4 + int.from_bytes(exif[:4]) :]
        self.info["xmp"] = parts.get(b"xml ")

    def _parts(self) -> Iterator[tuple[bytes, bytes]]:
        from imagecodecs import brotli_decode

        assert self.fp
        for kind, start, end in boxes(self.fp, 0, self.fp.tell()):
            self.fp.seek(start + 4 * (kind == b"jxlp"))  # a part begins with its number
            if kind in (b"jxlc", b"jxlp"):
                yield b"jxlc", self.fp.read(_HEADER_BYTES)
            elif kind in (b"Exif", b"xml "):
                yield kind, self.fp.read(end - start)
            elif kind == b"brob" and (inner := self.fp.read(4)) in (b"Exif", b"xml "):
                yield inner, bytes(brotli_decode(self.fp.read(end - start - 4), out=MAX_XMP_BYTES))

    def load(self) -> Any:
        if self._encoded is not None:
            from imagecodecs import jpegxl_decode

            values = jpegxl_decode(self._encoded, index=0, numthreads=1)
            if values.dtype.kind == "f":
                values = (np.nan_to_num(values).clip(0, 1) * 255 + 0.5).astype(np.uint8)
            elif values.dtype != np.uint8:
                values = (values >> max(int(values.max()).bit_length() - 8, 0)).astype(np.uint8)
            image = Image.fromarray(values)
            self.im, self._mode, self._encoded = image.im, image.mode, None
        return Image.Image.load(self)


def _header(codestream: bytes) -> tuple[int, int, int]:
    """Stored width and height, and the orientation: SizeHeader and ImageMetadata of ISO 18181-1."""
    rest = int.from_bytes(codestream.removeprefix(_CODESTREAM), "little")

    def bits(count: int) -> int:
        nonlocal rest
        rest, value = divmod(rest, 1 << count)
        return value

    in_eights = bits(1)

    def side() -> int:
        return (bits(5) + 1) * 8 if in_eights else bits(_SIDE_BITS[bits(2)]) + 1

    height = side()
    ratio = _RATIOS[bits(3)]
    width = height * ratio[0] // ratio[1] if ratio else side()
    has_orientation = not bits(1) and bits(1)  # not all defaults, and extra fields
    return width, height, bits(3) + 1 if has_orientation else 1
