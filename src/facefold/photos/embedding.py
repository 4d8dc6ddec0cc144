"""Putting names into a copy of a JPEG. The pixels' bytes are not touched."""

import re
import struct
from collections.abc import Sequence
from contextlib import suppress

from facefold.errors import PhotoError
from facefold.photos import xmp
from facefold.photos.jpeg_segments import START_OF_IMAGE, START_OF_SCAN, segments
from facefold.photos.own_metadata import add_older_fields
from facefold.photos.picture import open_photo
from facefold.photos.regions import Frame
from facefold.photos.retagging import retagged
from facefold.records import Box, Region

_APP0, _APP1, _APP2 = 0xE0, 0xE1, 0xE2
_XMP, _EXIF, _MORE_PICTURES = b"http://ns.adobe.com/xap/1.0/\0", b"Exif\0", b"MPF\0"
_ROOM = 2**16 - 3 - len(_XMP)
_LIST_OF_PICTURES = 0xB002
_XML_DECLARATION = re.compile(rb"\A<\?xml .*?\?>\s*")


def with_names(jpeg: bytes, regions: Sequence[Region], size: tuple[int, int]) -> bytearray:
    """`regions` are in an upright photo of `size`, of which this may be a smaller copy."""
    picture = open_photo(jpeg)
    zoom = picture.width / size[0]
    scaled = [Region(Box(*(round(side * zoom) for side in one.box)), one.name) for one in regions]
    rdf = xmp.parse(picture.xmp[0].rstrip(b"\0") if picture.xmp else b"")
    # Windows stops reading the older keywords once XMP has any.
    add_older_fields(rdf, picture)
    packet = xmp.serialized(rdf)
    frame = Frame(picture.width, picture.height, picture.orientation)
    packet = retagged(packet, scaled, frame) or packet
    return _with_packet(jpeg, _XML_DECLARATION.sub(b"", packet))


def _with_packet(jpeg: bytes, packet: bytes) -> bytearray:
    """In place of the file's main packet, or else after its EXIF."""
    if len(packet) > _ROOM:
        raise PhotoError(f"its XMP would be over the {_ROOM:,} bytes that a JPEG has room for")
    start = end = len(START_OF_IMAGE)
    index = None
    for marker, at, to in segments(jpeg):
        if marker == START_OF_SCAN[1]:
            break
        if marker == _APP1 and jpeg.startswith(_XMP, at + 4) and start == end:
            start, end = at, to
        elif start == end == at and (marker == _APP0 or jpeg.startswith(_EXIF, at + 4)):
            start = end = to
        elif marker == _APP2 and jpeg.startswith(_MORE_PICTURES, at + 4):
            index = at + 4 + len(_MORE_PICTURES)
    segment = b"\xff\xe1" + (2 + len(_XMP) + len(packet)).to_bytes(2) + _XMP + packet
    content = bytearray(jpeg)
    if index is not None:
        with suppress(struct.error):
            _lengthen_first_picture(content, index, len(segment) - (end - start), start > index)
    content[start:end] = segment
    return content


def _lengthen_first_picture(content: bytearray, index: int, by: int, after_index: bool) -> None:
    """A gain map or a stereo partner follows the photo, and an index says how far from itself."""
    order = "<" if content[index : index + 2] == b"II" else ">"
    directory = index + struct.unpack_from(order + "I", content, index + 4)[0]
    for entry in range(struct.unpack_from(order + "H", content, directory)[0]):
        tag, _, length, first = struct.unpack_from(
            order + "HHII", content, directory + 2 + 12 * entry
        )
        for at in (
            range(index + first, index + first + length, 16) if tag == _LIST_OF_PICTURES else ()
        ):
            size, offset = struct.unpack_from(order + "II", content, at + 4)
            moved = (size, offset + by * after_index) if offset else (size + by, 0)
            struct.pack_into(order + "II", content, at + 4, *moved)
