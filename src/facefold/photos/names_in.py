"""Names from other programs that are not XMP regions: Picasa's boxes, and names with no box."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from facefold.errors import PhotoError
from facefold.photos.formats import MAX_XMP_BYTES, RAW_SUFFIXES
from facefold.photos.overlap import pair_boxes
from facefold.photos.picture import Picture
from facefold.photos.reading import read_bytes
from facefold.photos.sidecars import PICASA_FILES, suffix_of, xmp_sidecars
from facefold.photos.takeout import read_takeout
from facefold.records import Box, Mention, Region, Skipped

_SIGNS_OF_NAMES = (b"subject", b"Subject", b"Person", b"People", b"Keyword", b"TagsList", b"Sets")
_IPTC_KEYWORD = 25


def picasa_regions(
    picture: Picture,
    path: Path,
    sidecars: Sequence[Path],
    faces: Sequence[Box],
    unreadable: Callable[[Skipped], None],
) -> list[Region]:
    """`faces` are those that the detector found. They tell which way up Picasa measured."""
    ini = next((each for each in sidecars if each.name in PICASA_FILES), None)
    if ini is None:
        return []
    from facefold.photos.picasa import picasa_faces
    from facefold.photos.regions import Frame

    try:
        named, unknown = picasa_faces(path, ini)
    except PhotoError as error:
        unreadable(Skipped(ini, str(error)))
        return []
    if unknown:
        reason = "names are in Picasa's contacts.xml; copy that into or above this folder"
        unreadable(Skipped(ini, f"some {reason}, and scan with `retry=True`"))

    def measured_in(orientation: int) -> list[Region]:
        frame = Frame(picture.width, picture.height, orientation)
        return [Region(box, name) for area, name in named if (box := frame.box(area))]

    usual_first = (picture.orientation, 1)[:: -1 if suffix_of(path.name) in RAW_SUFFIXES else 1]
    readings = map(measured_in, usual_first)
    return max(readings, key=lambda found: len(pair_boxes([one.box for one in found], faces)))


def read_mentions(picture: Picture | None, path: Path, sidecars: Sequence[Path]) -> list[Mention]:
    """Who other programs say is in a photo, or with no `picture` in a video."""
    found: list[Mention] = []
    packets = list(picture.xmp) if picture else []
    suffixes = [suffix_of(each.name) for each in sidecars]
    for sidecar in xmp_sidecars(path) if "xmp" in suffixes else ():
        with suppress(PhotoError):  # Reading its regions reports that.
            packets.append(read_bytes(sidecar, limit=MAX_XMP_BYTES))
    if "json" in suffixes and (takeout := read_takeout(path)):
        found += [Mention(name, True) for name in takeout.people]
    # Most photos carry XMP, and few of those have keywords, so most need no parser.
    packets = [each for each in packets if any(sign in each for sign in _SIGNS_OF_NAMES)]
    if not (found or packets or (picture and picture.iptc)):
        return []
    from facefold.photos import keywords, own_metadata, xmp

    for packet in packets:
        with suppress(PhotoError):
            found += keywords.mentions_in(xmp.parse(packet.rstrip(b"\0")))
    if picture and not packets:
        found += keywords.bare_keywords(own_metadata.iptc_texts(picture.iptc, _IPTC_KEYWORD))
    return keywords.distinct(found)
