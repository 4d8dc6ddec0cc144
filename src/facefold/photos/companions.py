"""The files that are part of a photo: the RAW half of a pair, and a Live Photo's clip."""

import re
from collections.abc import Iterable
from io import FileIO

from facefold.files import folded
from facefold.photos import formats
from facefold.photos.boxes import boxes
from facefold.photos.sidecars import stem_of, suffix_of

CLIP_SUFFIXES = frozenset({"mov", "mp4", "mp"})
_CLIP_SECONDS = 6
"""A Live Photo lasts about three. A longer video beside a JPEG of its name has that as a poster."""

# Apple's Photos numbers the parts of one original, and iCloud's downloaders name the clip's codec.
_PART = re.compile(r"(?:(?<=^[0-9a-f-]{36})_[34]|_hevc)\Z")


def companions_by_photo(names: Iterable[str]) -> dict[str, list[str]]:
    """For the photos among the names of one folder, what belongs to each by its name.

    A clip among those belongs to the photo only if `is_short_clip` says so too.
    """
    photos: dict[str, list[str]] = {}
    parts = []
    for name in names:
        suffix = suffix_of(name)
        if suffix in formats.DEVELOPED_SUFFIXES:
            photos.setdefault(stem_of(name), []).append(name)
        elif suffix in formats.RAW_SUFFIXES or suffix in CLIP_SUFFIXES:
            parts.append(name)
    by_stem: dict[str, list[str]] = {}
    for stem, alike in photos.items() if parts else ():
        by_stem.setdefault(folded(stem), []).extend(alike)
    found: dict[str, list[str]] = {}
    for part in parts:
        stem = folded(stem_of(part))
        # Takeout keeps a Pixel's PXL_1.MP beside PXL_1.MP.jpg.
        keys = (stem, _PART.sub("", stem), folded(part))
        for photo in next((by_stem[key] for key in keys if key in by_stem), ()):
            found.setdefault(photo, []).append(part)
    return found


def pattern_of(companion: str, photo: str) -> str:
    """Its name in terms of the photo's, as for a sidecar, so that it follows a renamed copy."""
    if folded(companion) == folded(stem_of(photo)):
        return "{stem}"
    stem, _, suffix = companion.rpartition(".")
    names_codec = folded(stem) == folded(stem_of(photo)) + "_hevc"
    return f"{{stem}}{stem[-5:] if names_codec else ''}.{suffix}"


def is_companion(pattern: str) -> bool:
    """Unlike a sidecar, it is an original: as large, and as hard to replace."""
    return pattern == "{stem}" or suffix_of(pattern) in formats.RAW_SUFFIXES | CLIP_SUFFIXES


def is_short_clip(file: FileIO, size: int) -> bool:
    """By the duration in an MP4's or a MOV's header, which takes a few small reads."""
    for kind, start, end in boxes(file, 0, size):
        for inner, header, _ in boxes(file, start, end) if kind == b"moov" else ():
            if inner == b"mvhd":
                file.seek(header)
                fields = file.read(32)
                at, length = (20, 8) if fields.startswith(b"\1") else (12, 4)
                ticks_a_second = int.from_bytes(fields[at : at + 4])
                ticks = int.from_bytes(fields[at + 4 : at + 4 + length])
                return 0 < ticks <= _CLIP_SECONDS * ticks_a_second
    return False
