"""One decoder per family of formats. Camera RAW, which builds on these, is in `raw`."""

import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import BytesIO

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageFile

from facefold.errors import PhotoError
from facefold.photos.colour import Pixels, corrected, left_in, rgb_pixels
from facefold.photos.dates import PhotoDate, from_exif
from facefold.photos.formats import MAX_JPEG_SCANS, MAX_PAGES, MAX_PIXELS, MAX_SIDE
from facefold.photos.jpeg_segments import END_OF_IMAGE, START_OF_SCAN, ended_properly
from facefold.photos.orientation import TURNS

_READERS = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "HEIF": ("pillow_heif", "HeifImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "JXL": ("facefold.photos.jpeg_xl", "JxlImageFile"),
    "WEBP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "PNM": ("PIL.PpmImagePlugin", "PpmImageFile"),
}
_HUGE = 50_000_000  # pixels; above it, even a full decode is handed out reduced, to save memory
_MAY_LACK = 0.05  # of a JPEG's pixels, at its end
_THUMBNAIL_OR_MASK = 0b101  # in a TIFF directory's NewSubfileType
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"

# Pillow's own limit, which some of its readers apply inside, is below a 200-megapixel photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn whatever a library raises about a file into the reason for skipping that file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except PhotoError:
        raise
    except MemoryError as error:
        raise PhotoError("not enough memory to decode it") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(f"over the limit of {MAX_PIXELS:,} pixels") from error
    except Exception as error:
        detail = " ".join(str(error).split())
        raise PhotoError(f"damaged or incomplete {name} file ({detail})") from error


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise PhotoError(
            f"{width:,} x {height:,} pixels is over the limit of {MAX_PIXELS:,} in all"
            f" and {MAX_SIDE:,} a side"
        )


class Decoder:
    """Decodes through Pillow."""

    def __init__(self, data: bytes, name: str, page: int = 0) -> None:
        self._data, self._name, self._directory = data, name, 0
        directories = _pages(self._open()) if name == "TIFF" else [0]
        if not 0 <= page < len(directories):
            raise PhotoError(f"it has no page {page + 1}")
        self.pages, self._directory = len(directories), directories[page]
        image = self._open()
        check_size(*image.size)
        if name == "PNG" and _has_late_metadata(data):
            image.load()
        if image.info.get("progressive"):
            _check_scans(data, image)
        self._size = image.size
        self._mode = image.mode
        self._loaded: Image.Image | None = None
        self._profile: bytes | None = image.info.get("icc_profile")
        self.header: Image.Image | None = None
        """What holds the EXIF, where the pixels are a preview from another file."""
        self.xmp = _packets(image)
        self.iptc = _iptc(image)
        self.orientation, self.date = read_exif(image)
        if name in ("HEIF", "JXL") and image.info.get("original_orientation") in TURNS:
            self.orientation = image.info["original_orientation"]

    @property
    def upright_size(self) -> tuple[int, int]:
        width, height = self._size
        return (height, width) if TURNS[self._turn_left_to_do].swap else (width, height)

    @property
    def _turn_left_to_do(self) -> int:
        """The readers of HEIF, JPEG XL and TIFF turn the pixels themselves."""
        return 1 if self._name in ("HEIF", "JXL", "TIFF") else self.orientation

    def exif(self) -> Image.Exif:
        with decoding(self._name):
            return (self.header or self._open()).getexif()

    def profile(self) -> bytes | None:
        return left_in(self._profile)

    def reduction(self, scale: float) -> int:
        """By how much the cheapest decode of at least `scale` divides each side."""
        if self._name != "JPEG" and self._size[0] * self._size[1] < _HUGE:
            return 1
        return next((n for n in (8, 4, 2) if n * scale <= 1 and n * n < min(self._size)), 1)

    def decode(self, reduction: int) -> Pixels:
        with decoding(self._name):
            pixels = corrected(self._stored_pixels(reduction), self._profile)
            return upright(pixels, self._turn_left_to_do)

    def _stored_pixels(self, reduction: int) -> Pixels:
        image = self._loaded or self._open()
        if self._name == "JPEG":
            image.draft(None, (image.width // reduction, image.height // reduction))
            return rgb_pixels(image)
        # Decoding again for a closer look would cost as much as the first time.
        self._loaded = image if reduction > 1 else None
        return rgb_pixels(image, reduction)

    def _open(self) -> ImageFile.ImageFile:
        module, reader = _READERS[self._name]
        image: ImageFile.ImageFile = getattr(import_module(module), reader)(BytesIO(self._data))
        if self._directory:
            image.seek(self._directory)
        return image


class JpegDecoder(Decoder):
    """Decodes at 1/2, 1/4 or 1/8 of the size for less work, straight into an array."""

    def _stored_pixels(self, reduction: int) -> Pixels:
        if self._mode != "CMYK":
            width, height = (-(-side // reduction) for side in self._size)
            # Some phones leave out the last marker, and nothing else.
            data = self._data if self._data.endswith(END_OF_IMAGE) else self._data + END_OF_IMAGE
            # libjpeg-turbo stops at a harmless flaw, such as stray bytes, as it does at a cut.
            # Pillow tells the two apart.
            with suppress(ValueError):
                least = {"min_width": width, "min_height": height} if reduction > 1 else {}
                pixels: Pixels = simplejpeg.decode_jpeg(data, **least)
                return pixels
        try:
            return super()._stored_pixels(reduction)
        except OSError:
            mended = ended_properly(self._data)
            if mended is None or _share_lacking(mended) > _MAY_LACK:
                raise
        self._data = mended
        return super()._stored_pixels(reduction)


def _share_lacking(jpeg: bytes) -> float:
    """libjpeg paints the blocks that a file ends before in an exact middle grey."""
    blocks = simplejpeg.decode_jpeg(jpeg, "GRAY", min_factor=8, min_width=1, strict=False)
    # Blocks are stored two rows at a time at most, so every other row shows how far they got.
    drawn = np.flatnonzero(blocks[::2] != 128)
    return 1 - (int(drawn.max(initial=-1)) + 1) / int(blocks[::2].size)


def _pages(tiff: ImageFile.ImageFile) -> list[int]:
    """The directories that are pages. A damaged one ends the list."""
    pages = [0]
    for directory in itertools.count(1):
        try:
            tiff.seek(directory)
            if not tiff.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
                pages.append(directory)
        except Exception:
            break
        if directory >= MAX_PAGES:
            raise PhotoError(f"over the limit of {MAX_PAGES:,} pages")
    return pages


def _check_scans(jpeg: bytes, image: ImageFile.ImageFile) -> None:
    """Each costs a pass over all the pixels, so a small file could take hours."""
    start = image.fp.tell() if image.fp else 0
    if jpeg.count(START_OF_SCAN, start, jpeg.find(END_OF_IMAGE, start)) >= MAX_JPEG_SCANS:
        raise PhotoError(f"over the limit of {MAX_JPEG_SCANS} progressive scans")


def _has_late_metadata(png: bytes) -> bool:
    """Some programs put it after the pixels, where Pillow sees it only once it has decoded them."""
    last_pixels = png.rfind(b"IDAT")
    return any(
        png.find(key, last_pixels) > 0 for key in (b"eXIf", b"XML:com.adobe.xmp", b"Raw pro")
    )


def _packets(image: Image.Image) -> list[bytes]:
    """The embedded XMP. In a JPEG, what does not fit one segment is a second packet, in pieces."""
    segments = (content for _, content in getattr(image, "applist", ()))
    pieces = sorted(
        each.removeprefix(_EXTENDED_XMP) for each in segments if each.startswith(_EXTENDED_XMP)
    )
    # A piece begins with the packet's digest and length and its own offset, in 40 bytes.
    packets = (image.info.get("xmp"), b"".join(piece[40:] for piece in pieces))
    return [packet for packet in packets if packet and isinstance(packet, bytes)]


def _iptc(image: Image.Image) -> bytes:
    """In a JPEG it is one of Photoshop's resources. A TIFF may list it as bytes or as numbers."""
    if tags := getattr(image, "tag", None):
        return bytes(tags.tagdata.get(ExifTags.Base.IPTCNAA, b""))
    return bytes(image.info.get("photoshop", {}).get(0x0404, b""))


def read_exif(image: Image.Image) -> tuple[int, PhotoDate | None]:
    """The orientation and the time of the shot. Damaged metadata does not cost the photo."""
    orientation, date = 1, None
    with suppress(Exception):
        # The PNG reader's own method would decode all the pixels first.
        exif = Image.Image.getexif(image)
        if exif.get(ExifTags.Base.Orientation) in TURNS:
            orientation = int(exif[ExifTags.Base.Orientation])
        date = from_exif(exif, exif.get_ifd(ExifTags.IFD.Exif))
    return orientation, date


def upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation == 1:
        return pixels
    import cv2  # many times quicker at this than NumPy, which moves a byte at a time

    swap, across, down = TURNS[orientation]
    if swap:
        pixels = np.asarray(cv2.transpose(pixels))
    if across or down:
        pixels = np.asarray(cv2.flip(pixels, -1 if across and down else int(across)))
    return pixels
