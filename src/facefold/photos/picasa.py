"""Picasa's faces: boxes in each folder's .picasa.ini, and names there or in its contacts.xml."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from html import unescape
from pathlib import Path
from typing import NamedTuple

from facefold.errors import PhotoError
from facefold.files import folded
from facefold.photos.formats import MAX_REGIONS, MAX_XMP_BYTES
from facefold.photos.orientation import Area
from facefold.photos.reading import read_bytes
from facefold.photos.sidecars import PICASA_FILES

_NOBODY = (0, 2**64 - 1)
_FACE = re.compile(r"rect64\(([0-9a-f]{1,16})\),\s*([0-9a-f]{1,16})", re.IGNORECASE)
_ID = re.compile(r"[0-9a-f]{1,16}", re.IGNORECASE)
_CONTACT = re.compile(r"""<contact\s((?:[^>"]|"[^"]*")*)>""")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


class PicasaFaces(NamedTuple):
    named: list[tuple[Area, str]]
    """Measured on the stored pixels, or for camera RAW on the upright picture."""
    unknown: int
    """How many more have a contact that no list holds."""


class _Lists(NamedTuple):
    faces: dict[str, str]
    contacts: dict[int, str]


def picasa_faces(photo: Path, ini: Path) -> PicasaFaces:
    found = _FACE.findall(_lists(ini).faces.get(folded(photo.name), ""))[:MAX_REGIONS]
    boxes = [(_area(int(box, 16)), int(contact, 16)) for box, contact in found]
    names = [(area, _name(contact, ini)) for area, contact in boxes if contact not in _NOBODY]
    named = [(area, name) for area, name in names if name]
    return PicasaFaces(named, len(names) - len(named))


def _area(packed: int) -> Area:
    left, top, right, bottom = ((packed >> shift & 0xFFFF) / 0xFFFF for shift in (48, 32, 16, 0))
    return Area((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)


def _name(contact: int, ini: Path) -> str | None:
    for path in _contact_lists(ini):
        with suppress(PhotoError):
            if name := _lists(path).contacts.get(contact):
                return name
    return None


def _contact_lists(ini: Path) -> Iterator[Path]:
    """The folder's own list, those above it, and then the one that Picasa keeps for itself."""
    yield ini
    for folder in ini.parents:
        yield from (folder / name for name in ("contacts.xml", *PICASA_FILES))
    if local := os.environ.get("LOCALAPPDATA"):
        yield Path(local, "Google/Picasa2/contacts/contacts.xml")
    yield Path.home() / "Library/Application Support/Google/Picasa3/contacts/contacts.xml"


def _lists(path: Path) -> _Lists:
    try:
        status = path.stat()
    except OSError:
        return _Lists({}, {})
    return _parsed(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=32)
def _parsed(path: Path, *_stamp: int) -> _Lists:
    try:
        text = read_bytes(path, limit=MAX_XMP_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise PhotoError("not UTF-8 text, as Picasa writes it; save it as that") from error
    lists = _Lists({}, {})
    if path.suffix == ".xml":
        for attributes in _CONTACT.findall(text):
            fields = dict(_ATTRIBUTE.findall(attributes))
            if _ID.fullmatch(fields.get("id", "")):
                lists.contacts[int(fields["id"], 16)] = unescape(fields.get("name", "")).strip()
        return lists
    # Not `configparser`: Picasa repeats sections, and leaves lines that are half written.
    section = ""
    for line in map(str.strip, re.split(r"[\r\n]", text)):
        key, _, value = (part.strip() for part in line.partition("="))
        if line.startswith("[") and line.endswith("]"):
            section = folded(line[1:-1])
        elif section == "contacts2" and _ID.fullmatch(key):
            lists.contacts[int(key, 16)] = value.partition(";")[0].strip()
        elif key.lower() == "faces":
            lists.faces[section] = value
    return lists
