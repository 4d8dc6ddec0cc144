"""The names of the small files that other programs keep beside a photo."""

import os
import re
from collections.abc import Container, Iterable
from pathlib import Path

from facefold.errors import PhotoError
from facefold.photos import formats
from facefold.photos.reading import read_bytes

SIDECAR_SUFFIXES = frozenset({"xmp", "aae", "thm", "pp3", "dop", "lrv"})
PICASA_FILES = (".picasa.ini", "Picasa.ini", "picasa.ini")
"""One of these speaks for all the photos of its folder."""

XMP_PATTERNS = ("{name}.xmp", "{name}.XMP", "{stem}.xmp", "{stem}.XMP")
"""In the order of reading."""
TAKEOUT_PATTERNS = ("{name}.json", "{name}.supplemental-metadata.json")
PATTERNS = (
    *XMP_PATTERNS,
    "{stem}.AAE",
    "{stem}.aae",
    "{name}.pp3",
    "{name}.dop",
    *TAKEOUT_PATTERNS,
)
"""All that travels with an exported photo."""
ENDINGS = tuple(pattern.rpartition("}")[2] for pattern in PATTERNS)


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def suffix_of(name: str) -> str:
    """In lower case, without the dot."""
    return name.rpartition(".")[2].lower() if "." in name else ""


def sidecar_name(pattern: str, name: str) -> str:
    return pattern.format(name=name, stem=stem_of(name))


def sidecars_among(names: Container[str], name: str, patterns: Iterable[str]) -> dict[str, str]:
    """Those of `names` that are sidecars of the photo `name`, each with its pattern."""
    return {side: pattern for pattern in patterns if (side := sidecar_name(pattern, name)) in names}


def xmp_sidecars(photo: Path) -> list[Path]:
    """The XMP sidecars that exist for a photo, each once, the one that counts most first."""
    found: dict[str, Path] = {}
    base = os.fspath(photo).removesuffix(photo.name)
    for pattern in XMP_PATTERNS:
        name = sidecar_name(pattern, photo.name)
        if name.lower() not in found and os.path.lexists(base + name):
            found[name.lower()] = photo.with_name(name)
    shared = sidecar_name("{stem}.xmp", photo.name).lower()
    if "." in photo.name and shared in found and not _is_about(found[shared], photo):
        del found[shared]
    return list(found.values())


_FOR_EXTENSION = re.compile(rb"""SidecarForExtension(?:>|\s*=\s*["'])\s*(\w+)""")
_FROM_CAMERAS = formats.RAW_SUFFIXES | formats.DEVELOPED_SUFFIXES


def _is_about(sidecar: Path, photo: Path) -> bool:
    """IMG_1.xmp is one photo's, though a screenshot may be IMG_1.png. Unless it says whose, it is
    the camera's file's, or else the scanner's."""
    suffix = suffix_of(photo.name)
    try:
        stated = _FOR_EXTENSION.search(read_bytes(sidecar, limit=formats.MAX_XMP_BYTES))
    except PhotoError:
        stated = None
    if stated:
        both = {suffix, stated[1].decode().lower()}
        return len(both) == 1 or both <= _FROM_CAMERAS
    if suffix in _FROM_CAMERAS:
        return True
    rivals = _FROM_CAMERAS if suffix in ("tif", "tiff") else _FROM_CAMERAS | {"tif", "tiff"}
    stem = os.fspath(photo)[: -len(suffix)]
    return not any(os.path.lexists(stem + case) for each in rivals for case in (each, each.upper()))
