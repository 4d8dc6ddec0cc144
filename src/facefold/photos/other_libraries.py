"""Folders that other programs own: which of their files are originals, and which mere previews."""

import re
from collections.abc import Container
from pathlib import Path

from facefold.errors import InputError

# Photos, iPhoto and Aperture, and Capture One's catalog, which is laid out alike.
_BUNDLE = re.compile(
    r"(?:.*\.(?:photoslibrary|photolibrary|migratedphotolibrary|aplibrary|migratedaplibrary"
    r"|cocatalog)|iphoto library)\Z",
    re.IGNORECASE | re.DOTALL,
)
_ORIGINALS = ("originals", "masters")

_PREVIEWS = re.compile(
    r"""(?:.*\.(?:lrdata|lrcat-data|lrprev|theater)  # Lightroom; iMovie's shared copies
    |captureone|ipod\ photo\ cache|photo\ cache|\.photostructure|\.filerun\.thumbnails|\.wdmc
    |render\ files|transcoded\ media|analysis\ files  # iMovie and Final Cut
    |thmbnl|avchdtn  # a camcorder's thumbnails
    )\Z""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_IMMICH_PREVIEWS = ("thumbs", "encoded-video")


def holds_no_originals(parent: str, name: str) -> bool:
    """Whether the entry `name` of the folder named `parent` is something that a program derived."""
    if _BUNDLE.match(parent):
        return name.lower() not in _ORIGINALS
    return bool(_PREVIEWS.match(name))


def is_marked_as_cache(name: str, entries: Container[str]) -> bool:
    """Whether a folder says of itself that it can be made again."""
    return "CACHEDIR.TAG" in entries or (name in _IMMICH_PREVIEWS and ".immich" in entries)


def bundle_around(path: Path) -> Path | None:
    """The library of another program that `path` lies in. Nothing may be written there."""
    real = path.resolve()
    return next((each for each in (real, *real.parents) if _BUNDLE.match(each.name)), None)


def check_outside_bundles(path: Path) -> None:
    if bundle := bundle_around(path):
        raise InputError(f"another program manages {bundle}; choose a folder outside it")
