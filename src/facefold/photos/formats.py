"""Which files are photos, by name and by content, and how large they may be."""

import os
import re

# Past a limit, that one file is refused. docs/formats.md lists them.
MAX_FILE_BYTES = 2**30
MAX_PIXELS = 300_000_000
MAX_SIDE = 200_000
MAX_JPEG_SCANS = 500
MAX_PAGES = 1_000
MAX_VIDEO_HOURS = 12
MAX_XMP_BYTES = 16 * 2**20
MAX_XMP_DEPTH = 64
MAX_XMP_ELEMENTS = 200_000
MAX_REGIONS = 1_000

DEVELOPED_SUFFIXES = frozenset({"jpg", "jpeg", "jpe", "jfif", "heic", "heif", "hif", "jxl"})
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
    {"3g2", "3gp", "asf", "avi", "divx", "dv", "flv", "insv", "m2t", "m2ts", "m4v", "mkv"}
    | {"mov", "mp4", "mpeg", "mpg", "mts", "qt", "tod", "vob", "webm", "wmv"}
)
UNREAD_FORMATS = {
    **dict.fromkeys(("psd", "psb", "pdd"), "Photoshop"),
    **dict.fromkeys(("jp2", "j2k", "jpf", "jpx"), "JPEG 2000"),
    **dict.fromkeys(("jxr", "wdp", "hdp"), "JPEG XR"),
    **dict.fromkeys(("pct", "pict"), "PICT"),
    **{suffix: suffix.upper() for suffix in ("bpg", "fpx", "pcx", "qoi", "tga")},
    "xcf": "GIMP",
    "afphoto": "Affinity",
    "pspimage": "PaintShop",
    "exr": "OpenEXR",
    "pcd": "Photo CD",
    "x3f": "Sigma RAW",
    "gpr": "GoPro RAW",
    "fff": "Hasselblad RAW",
}
"""Pictures that we have no decoder for, by suffix."""

SIGNATURE_BYTES = 64
# The first match wins: an AVIF may name the general HEIF brand first, and a CR2 is also a TIFF.
_SIGNATURES = re.compile(
    rb"""(?P<JPEG>\xff\xd8\xff)
    |(?P<PNG>\x89PNG\r\n\x1a\n)
    |(?P<RAW>II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|\0MRM|II....HEAPCCDR|....ftypcrx)
    |(?P<AVIF>....ftyp(?:avi[fs]|m[is]f1(?:....){1,8}?avi[fs]))
    |(?P<HEIF>....ftyp(?:he[iv][cxms]|m[is]f1))
    |(?P<JXL>\xff\x0a|\0\0\0\x0cJXL\ )
    |(?P<WEBP>RIFF....WEBP)
    |(?P<TIFF>II[*+]\0|MM\0[*+])
    |(?P<GIF>GIF8[79]a)
    |(?P<BMP>BM.{13}\0\0\0)
    |(?P<PNM>P[1-6]\s+[\d\#])""",
    re.VERBOSE | re.DOTALL,
)
_UNREAD_SIGNATURES = re.compile(
    rb"""(?P<psd>8BPS)|(?P<jp2>\0\0\0\x0cjP\ \ |\xff\x4f\xff\x51)|(?P<jxr>II\xbc)|(?P<xcf>gimp\ xcf)
    |(?P<exr>\x76\x2f\x31\x01)|(?P<x3f>FOVb)|(?P<bpg>BPG\xfb)|(?P<qoi>qoif)""",
    re.VERBOSE,
)


def is_video(name: str) -> bool:
    # Camcorders write MOV001.MOD. Any other .mod is music, or a programmer's.
    suffix = os.path.splitext(name)[1][1:].lower()  # noqa: PTH122
    return suffix in VIDEO_SUFFIXES or (suffix == "mod" and name.lower().startswith("mov"))


def format_of(data: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one that we decode."""
    found = _SIGNATURES.match(data, 0, SIGNATURE_BYTES)
    return found.lastgroup if found else None


def why_unread(data: bytes, suffix: str = "") -> str:
    """The reason for skipping a file that has none of our formats."""
    if found := _UNREAD_SIGNATURES.match(data):
        suffix = found.lastgroup or ""
    if suffix in UNREAD_FORMATS:
        return f"a picture in a format that facefold does not read ({UNREAD_FORMATS[suffix]})"
    return "not a photo in a format that facefold reads" if data else "empty file"
