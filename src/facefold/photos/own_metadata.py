"""What a photo says of itself, as one XMP packet for a new sidecar to start from.

Once there is a sidecar, digiKam no longer reads the rating, caption or keywords inside the photo.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from PIL.ExifTags import Base

from facefold.errors import PhotoError
from facefold.photos import xmp
from facefold.photos.picture import Picture
from facefold.photos.regions import Frame, other_shape

# These describe the file's own bytes and pixels, and would outlive a change to them.
_NOT_FOR_A_SIDECAR = re.compile(
    r"""\{http://ns\.(?:google\.com|apple\.com|adobe\.com/(?:hdr-gain-map|xmp/note))/.*
    | .*\}SidecarForExtension
    | \{http://ns\.adobe\.com/tiff/1\.0/\}(?:Orientation|ImageWidth|ImageLength)""",
    re.VERBOSE,
)
_DATES = re.compile(r"\{http://ns\.adobe\.com/.*\}(?:DateTimeOriginal|DateCreated|CreateDate)")
_REGIONS = re.compile(r".*\}(?:Regions|RegionInfo)")
_STARTED = "facefold:StartedFromPhoto"

# A property, its kind of array, its IPTC dataset, and its EXIF tags.
_OLDER_FIELDS = (
    ("dc:subject", "Bag", 25, (Base.XPKeywords,)),
    ("dc:description", "Alt", 120, (Base.ImageDescription, Base.XPComment)),
    ("dc:title", "Alt", 5, (Base.XPTitle,)),
    ("dc:creator", "Seq", 80, (Base.Artist,)),
    ("dc:rights", "Alt", 116, (Base.Copyright,)),
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_packet(picture: Picture, suffix: str = "") -> bytes:
    """Empty if the photo says nothing. `suffix` is for a sidecar whose own name leaves it out."""
    rdf = xmp.parse(b"")
    for packet in picture.xmp:
        with suppress(PhotoError):  # No other program can read it either.
            rdf.extend(xmp.parse(packet.rstrip(b"\0")).iterfind(xmp.tag("rdf:Description")))
    # A date in a sidecar overrules the photo's, also after that has been corrected.
    for pattern in (_NOT_FOR_A_SIDECAR, *([_DATES] if picture.date else [])):
        xmp.remove_properties(rdf, pattern)
    if other_shape(rdf, Frame(picture.width, picture.height, picture.orientation)):
        xmp.remove_properties(rdf, _REGIONS)  # They are from before a crop.
    add_older_fields(rdf, picture)
    if suffix:
        xmp.add_property(rdf, "photoshop:SidecarForExtension").text = suffix.upper()
    if not len(rdf):
        return b""
    xmp.add_property(rdf, _STARTED).text = "True"
    return xmp.serialized(rdf)


def adds_nothing(packet: bytes, own: bytes) -> bool:
    """Whether we started this sidecar, and it now says no more than the photo's `own` packet."""
    rdf = xmp.parse(packet)
    extra = xmp.leaves(rdf) - xmp.leaves(xmp.parse(own))
    return bool(xmp.words(rdf, _STARTED)) and not extra


def add_older_fields(rdf: xmp.Element, picture: Picture) -> None:
    """What only IPTC or EXIF holds."""
    exif = {}
    with suppress(Exception):  # Damaged metadata does not cost the names.
        exif = dict(picture.exif())
    for field, array, dataset, tags in _OLDER_FIELDS:
        found = [*iptc_texts(picture.iptc, dataset), *(_exif_text(exif.get(tag)) for tag in tags)]
        known = xmp.words(rdf, field)
        if array == "Bag":
            words = (word.strip() for text in found for word in text.split(";"))
            xmp.set_words(rdf, field, list(dict.fromkeys(filter(None, (*known, *words)))))
        elif not known:
            xmp.set_words(rdf, field, list(filter(None, found))[:1], array)
    if exif.get(Base.Rating) in range(1, 6) and not xmp.words(rdf, "xmp:Rating"):
        xmp.add_property(rdf, "xmp:Rating").text = str(exif[Base.Rating])


def iptc_texts(block: bytes, dataset: int) -> Iterator[str]:
    at = 0
    while block[at : at + 1] == b"\x1c":
        end = at + 5 + int.from_bytes(block[at + 3 : at + 5])
        if block[at + 1 : at + 3] == bytes((2, dataset)):
            yield _text(block[at + 5 : end])
        at = end


def _exif_text(value: object) -> str:
    """Windows writes its own tags in UTF-16. Pillow reads the others' bytes as Latin-1."""
    if isinstance(value, bytes):
        return _NOT_XML.sub("", value.decode("utf-16-le", "replace")).strip()
    return _text(value.encode("latin-1", "replace")) if isinstance(value, str) else ""


def _text(value: bytes) -> str:
    """The MWG's rule for these fields: UTF-8 if it is valid, and else the Western code page."""
    try:
        text = value.decode()
    except UnicodeDecodeError:
        text = value.decode("cp1252", "replace")
    return _NOT_XML.sub("", text).strip()
