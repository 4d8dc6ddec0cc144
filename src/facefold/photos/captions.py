"""Taking the words out of a file: face tags, keywords, captions, comments and editing history.

They are overwritten where they stand. Nothing moves, so the pixels and whatever points into the
file stay as they are, in any container. Dates, the camera's settings and the credit stay too.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from mmap import mmap

from lxml import etree

from facefold.errors import PhotoError
from facefold.photos import xmp
from facefold.photos.formats import SIGNATURE_BYTES, format_of
from facefold.photos.jpeg_segments import segments
from facefold.photos.picture import open_photo

Content = bytearray | mmap

# Namespaces that say how to show the picture, and single properties that date or credit it.
_KEPT_XMP = re.compile(
    r"""\{(
        http://ns\.google\.com/photos/1\.0/(panorama|container|camera)/
      | http://ns\.adobe\.com/(hdr-gain-map/1\.0|xap/1\.0/rights|exif/1\.0/aux)/
      | http://ns\.apple\.com/(HDRGainMap|pixeldatainfo|depthData|portrait\w*|semantic\w*)/1\.0/
    )\}.*
    | \{http://purl\.org/dc/elements/1\.1/\}(creator|rights)
    | \{http://ns\.adobe\.com/[^}]*\}(CreateDate|DateCreated|DateTimeOriginal|Orientation|Credit)""",
    re.VERBOSE,
)
_RDF_END = b"</rdf:RDF>"
_TIFF = re.compile(rb"II\*\0|MM\0\*")
_EXIF_DIRECTORY = 0x8769
# DocumentName, ImageDescription, PageName, IPTC, Photoshop's block, UserComment, ImageTitle,
# OriginalRawFileName, and Windows' title, comment, keywords and subject.
_WORDY_TAGS = frozenset(
    {0x010D, 0x010E, 0x011D, 0x83BB, 0x8649, 0x9286, 0xA436, 0xC68B}
    | {0x9C9B, 0x9C9C, 0x9C9E, 0x9C9F}
)
_BYTES_OF_TYPE = {3: 2, 4: 4}
_COMMENT, _APP1, _IPTC, _SCAN = 0xFE, 0xE1, 0xED, 0xDA
_PLAIN_XMP_CHUNK = b"iTXtXML:com.adobe.xmp\0\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"


def remove_captions(content: Content) -> None:
    """A file that has none is left as it is."""
    name = format_of(bytes(content[:SIGNATURE_BYTES]))
    if name == "JPEG":
        _from_jpeg(content)
    for start in _exif_blocks(content):
        # What looks like EXIF may be damaged, or be none.
        with suppress(struct.error):
            _from_exif(content, start)
    for found in _find_all(content, b"<rdf:RDF"):
        _from_xmp(content, found)
    if name == "PNG":
        _from_png(content)
    elif name in ("HEIF", "AVIF", "JXL"):
        _check_unpacked(bytes(content))


def _from_jpeg(content: Content) -> None:
    for marker, at, end in segments(bytes(content)):
        if marker == _SCAN:
            return
        extended = marker == _APP1 and content[at + 4 : end].startswith(_EXTENDED_XMP)
        if extended or marker in (_COMMENT, _IPTC):
            content[at + 1] = _COMMENT
            _fill(content, at + 4, end)


def _check_unpacked(data: bytes) -> None:
    """These formats may compress their metadata, which can then be read but not overwritten."""
    picture = open_photo(data)
    tags = {**picture.exif(), **picture.exif().get_ifd(_EXIF_DIRECTORY)}
    wordy = (str(tags[tag]) for tag in tags.keys() & _WORDY_TAGS if isinstance(tags[tag], str))
    if any(_has_words(text.encode(errors="replace")) for text in wordy) or any(
        _prune(xmp.parse(packet.rstrip(b"\0"))) for packet in picture.xmp if b"<rdf:RDF" in packet
    ):
        raise PhotoError("its captions are compressed and cannot be taken out; save it as a JPEG")


def _from_png(content: Content) -> None:
    """Text chunks become private ones, which readers pass by. XMP may say which way is up."""
    at = 8
    while at + 12 <= len(content):
        end = at + 8 + int.from_bytes(content[at : at + 4])
        kind = bytes(content[at + 4 : at + 8])
        if end + 4 > len(content):
            return
        is_pruned = content[at + 4 : at + 4 + len(_PLAIN_XMP_CHUNK)] == _PLAIN_XMP_CHUNK
        if kind in (b"tEXt", b"zTXt", b"iTXt") and not is_pruned:
            content[at + 4 : at + 8] = b"voId"
            _fill(content, at + 8, end)
        if kind != b"IDAT":
            content[end : end + 4] = zlib.crc32(content[at + 4 : end]).to_bytes(4)
        at = end + 4


def _exif_blocks(content: Content) -> set[int]:
    """A TIFF or RAW file is one. Elsewhere it has a label, or its first directory follows it."""
    labelled = (at + 6 for at in _find_all(content, b"Exif\0\0"))
    usual = (*_find_all(content, b"II*\0\x08\0\0\0"), *_find_all(content, b"MM\0*\0\0\0\x08"))
    return {at for at in (0, *labelled, *usual) if _TIFF.match(content[at : at + 4])}


def _from_exif(content: Content, start: int) -> None:
    order = "<" if content[start : start + 2] == b"II" else ">"
    directories = [*struct.unpack_from(order + "I", content, start + 4)]
    for directory in directories:
        [entries] = struct.unpack_from(order + "H", content, start + directory)
        for at in range(start + directory + 2, start + directory + 2 + 12 * entries, 12):
            tag, kind, number, offset = struct.unpack_from(order + "HHII", content, at)
            if tag == _EXIF_DIRECTORY and len(directories) == 1:
                directories.append(offset)
            elif tag in _WORDY_TAGS:
                size = number * _BYTES_OF_TYPE.get(kind, 1)
                value = at + 8 if size <= 4 else start + offset
                if value + size <= len(content) and _has_words(content[value : value + size]):
                    _fill(content, value, value + size)


def _has_words(value: bytes | bytearray) -> bool:
    """Cameras reserve room for a comment, and fill it with the name of a character set."""
    return bool(value.removeprefix(b"ASCII").removeprefix(b"UNICODE").strip(b"\0 "))


def _from_xmp(content: Content, start: int) -> None:
    end = content.find(_RDF_END, start)
    if end < 0:
        raise PhotoError("its XMP breaks off, so the names in it cannot be taken out")
    end += len(_RDF_END)
    try:
        rdf = xmp.parse(bytes(content[start:end]))
    except PhotoError:
        kept = b""
    else:
        if not _prune(rdf):
            return
        etree.cleanup_namespaces(rdf)
        kept = etree.tostring(rdf, encoding="utf-8")
    content[start:end] = (kept if len(kept) <= end - start else b"").ljust(end - start)


def _prune(rdf: xmp.Element) -> bool:
    """Whether there was anything to remove."""
    removed = False
    for description in rdf:
        for name, value in description.items():
            if name == xmp.tag("rdf:about"):
                description.set(name, "")
                removed |= bool(value)
            elif not _KEPT_XMP.fullmatch(name):
                del description.attrib[name]
                removed = True
        for element in list(description):
            if not _KEPT_XMP.fullmatch(str(element.tag)):
                description.remove(element)
                removed = True
    return removed


def _find_all(content: Content, text: bytes) -> Iterator[int]:
    at = -1
    while (at := content.find(text, at + 1)) >= 0:
        yield at


def _fill(content: Content, start: int, end: int) -> None:
    content[start:end] = bytes(len(content[start:end]))
