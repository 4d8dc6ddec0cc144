"""The names of the small files that other programs keep beside a photo."""

import os
from pathlib import Path

SIDECAR_SUFFIXES = frozenset({"xmp", "aae", "thm", "pp3", "dop"})


def xmp_names(name: str) -> list[str]:
    """Where a photo's XMP may be, in the order of reading: photo.jpg.xmp, then photo.xmp."""
    bases = dict.fromkeys((name, stem_of(name)))
    return [base + suffix for base in bases for suffix in (".xmp", ".XMP")]


def sidecar_names(name: str) -> list[str]:
    """All that travels with a photo: XMP, the edits of Apple and others, and Takeout's JSON."""
    stem = stem_of(name)
    edits = [stem + ".AAE", stem + ".aae", name + ".pp3", name + ".dop"]
    return [*xmp_names(name), *edits, name + ".json", name + ".supplemental-metadata.json"]


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def xmp_sidecars(photo: Path) -> list[Path]:
    """The XMP sidecars that exist for a photo, each once, the one that counts most first."""
    found: dict[str, Path] = {}
    for name in xmp_names(photo.name):
        if name.lower() not in found and os.path.lexists(path := photo.with_name(name)):
            found[name.lower()] = path
    return list(found.values())
