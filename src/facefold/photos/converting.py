"""Any photo as a JPEG that every device shows: upright, in its own colours, and with its date."""

from contextlib import suppress
from io import BytesIO

from PIL import ExifTags, Image

from facefold.photos.formats import format_of
from facefold.photos.picture import open_photo

QUALITY = 90
_LONGEST_JPEG = 65_500
_Tag = ExifTags.Base
_CARRIED = (_Tag.Make, _Tag.Model, _Tag.Software, _Tag.DateTime, _Tag.Artist, _Tag.Copyright)
_CARRIED_EXIF = (
    *(_Tag.DateTimeOriginal, _Tag.DateTimeDigitized, _Tag.OffsetTimeOriginal, _Tag.FileSource),
    *(_Tag.ExposureTime, _Tag.FNumber, _Tag.ISOSpeedRatings, _Tag.FocalLength, _Tag.LensModel),
)


def as_jpeg(data: bytes, max_size: int | None = None) -> bytes:
    """At most `max_size` pixels on the longer side. A JPEG that fits is returned as it is."""
    limit = min(max_size or _LONGEST_JPEG, _LONGEST_JPEG)
    picture = open_photo(data, at_least=limit)
    scale = min(limit / max(picture.width, picture.height), 1)
    if scale == 1 and format_of(data) == "JPEG":
        return data
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    image = Image.fromarray(picture.pixels(scale)).resize(size, Image.Resampling.LANCZOS)
    file = BytesIO()
    exif = _carried(picture.exif())
    image.save(file, "JPEG", quality=QUALITY, exif=exif, icc_profile=picture.profile())
    return file.getvalue()


def _carried(source: Image.Exif) -> bytes:
    """The rest describes the old file, or says where and of whom it is."""
    exif = Image.Exif()
    # Damaged metadata does not cost the photo.
    with suppress(Exception):
        exif.update({tag: source[tag] for tag in _CARRIED if tag in source})
        inner = source.get_ifd(ExifTags.IFD.Exif)
        exif.get_ifd(ExifTags.IFD.Exif).update({t: inner[t] for t in _CARRIED_EXIF if t in inner})
        return exif.tobytes()
    return b""
