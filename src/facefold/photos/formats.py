"""Which files are photos, by name and by content, and how large they may be."""

import re

# Past a limit, that one file is refused. docs/formats.md lists them.
MAX_FILE_BYTES = 2**30
MAX_PIXELS = 300_000_000
MAX_SIDE = 200_000
MAX_JPEG_SCANS = 500
MAX_XMP_BYTES = 16 * 2**20
MAX_XMP_DEPTH = 64
MAX_XMP_ELEMENTS = 200_000
MAX_REGIONS = 1_000

DEVELOPED_SUFFIXES = frozenset({"jpg", "jpeg", "jpe", "jfif", "heic", "heif", "hif"})
"""What a camera writes beside a RAW file."""
RAW_SUFFIXES = frozenset(
    {"3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "iiq", "kdc", "mos"}
    | {"mrw", "nef", "nrw", "orf", "pef", "raf", "rw2", "rwl", "sr2", "srf", "srw"}
)
PHOTO_SUFFIXES = (
    DEVELOPED_SUFFIXES
    | RAW_SUFFIXES
    | {"mpo", "png", "avif", "webp", "tif", "tiff", "bmp", "gif", "pgm", "ppm", "pbm", "pnm"}
)
VIDEO_SUFFIXES = frozenset(
    {"3g2", "3gp", "avi", "flv", "insv", "lrv", "m2ts", "m4v", "mkv"}
    | {"mod", "mov", "mp4", "mpeg", "mpg", "mts", "vob", "webm", "wmv"}
)

SIGNATURE_BYTES = 64
# The first match wins: an AVIF may name the general HEIF brand first, and a CR2 is also a TIFF.
_SIGNATURES = re.compile(
    rb"""(?P<JPEG>\xff\xd8\xff)
    |(?P<PNG>\x89PNG\r\n\x1a\n)
    |(?P<RAW>II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|\0MRM|II....HEAPCCDR|....ftypcrx)
    |(?P<AVIF>....ftyp(?:avi[fs]|m[is]f1(?:....){1,8}?avi[fs]))
    |(?P<HEIF>....ftyp(?:he[iv][cxms]|m[is]f1))
    |(?P<WEBP>RIFF....WEBP)
    |(?P<TIFF>II[*+]\0|MM\0[*+])
    |(?P<GIF>GIF8[79]a)
    |(?P<BMP>BM.{13}\0\0\0)
    |(?P<PNM>P[1-6]\s+[\d\#])""",
    re.VERBOSE | re.DOTALL,
)


def format_of(data: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one that we decode."""
    found = _SIGNATURES.match(data, 0, SIGNATURE_BYTES)
    return found.lastgroup if found else None
