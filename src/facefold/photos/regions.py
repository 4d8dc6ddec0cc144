"""Reading face regions, in the MWG's scheme and in Microsoft's."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from facefold.errors import PhotoError
from facefold.photos import xmp
from facefold.photos.formats import MAX_REGIONS
from facefold.photos.orientation import TURNS, Area
from facefold.photos.overlap import pair_boxes
from facefold.records import Box, Region

MWG_NAME = "mwg-rs:Name"
MICROSOFT_NAME = "MPReg:PersonDisplayName"

# What other programs write for a face that has no name. Taken as names, they would merge strangers.
_PLACEHOLDERS = {"unknown", "unconfirmed", "ignored", "ffffffffffffffff"}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


class Frame(NamedTuple):
    """An upright photo's size, and the orientation that made it upright."""

    width: int
    height: int
    orientation: int

    @property
    def stored_size(self) -> tuple[int, int]:
        swap = TURNS[self.orientation].swap
        return (self.height, self.width) if swap else (self.width, self.height)

    def box(self, stored: Area) -> Box | None:
        """The part of an area that is in the photo; None for one that cannot be a face in it."""
        x, y, w, h = stored.upright(self.orientation)
        if not (0 <= x <= 1 and 0 <= y <= 1 and 0 < w <= 2 and 0 < h <= 2):
            return None
        left, right = (round(min(max(x + half, 0), 1) * self.width) for half in (-w / 2, w / 2))
        top, bottom = (round(min(max(y + half, 0), 1) * self.height) for half in (-h / 2, h / 2))
        return Box(left, top, right - left, bottom - top) if right > left and bottom > top else None

    def area(self, box: Box) -> Area:
        w, h = box.width / self.width, box.height / self.height
        upright = Area(box.left / self.width + w / 2, box.top / self.height + h / 2, w, h)
        return upright.stored(self.orientation)


class Tagged(NamedTuple):
    """A face region in a packet."""

    element: xmp.Element
    box: Box
    name: str


def mwg_faces(rdf: xmp.Element, frame: Frame) -> list[Tagged]:
    structs = xmp.properties(rdf, "mwg-rs:Regions")
    size = xmp.child(structs[0], "mwg-rs:AppliedToDimensions") if structs else None
    faces = []
    for item in _items(xmp.child(struct, "mwg-rs:RegionList") for struct in structs):
        if xmp.text(item, "mwg-rs:Type").lower() == "face":
            area = _mwg_area(xmp.child(item, "mwg-rs:Area"), size, frame)
            if area and (box := frame.box(area)):
                faces.append(Tagged(item, box, xmp.text(item, MWG_NAME)))
    return faces


def microsoft_faces(rdf: xmp.Element, frame: Frame, mwg: Sequence[Tagged]) -> list[Tagged]:
    """`mwg` are the same packet's other regions, which show what its writer measured from."""
    structs = xmp.properties(rdf, "MP:RegionInfo")
    areas = []
    for item in _items(xmp.child(struct, "MPRI:Regions") for struct in structs):
        if corner_and_size := _four(xmp.text(item, "MPReg:Rectangle")):
            left, top, w, h = corner_and_size
            areas.append((item, Area(left + w / 2, top + h / 2, w, h)))

    def read_in(frame: Frame) -> list[Tagged]:
        boxes = ((item, frame.box(area)) for item, area in areas)
        return [Tagged(item, box, xmp.text(item, MICROSOFT_NAME)) for item, box in boxes if box]

    def agreement(faces: list[Tagged]) -> float:
        pairs = pair_boxes([face.box for face in faces], [face.box for face in mwg])
        return sum(faces[i].box.overlap(mwg[j].box) for i, j in pairs.items())

    # Some programs turn the MWG's regions with the photo and leave Microsoft's as they showed.
    return max(read_in(frame), read_in(frame._replace(orientation=1)), key=agreement)


def regions_in(packet: bytes, frame: Frame) -> list[Region]:
    rdf = xmp.parse(packet)
    mwg = mwg_faces(rdf, frame)
    ours = {mark.name for mark in marks_in(rdf)}

    def region(face: Tagged) -> Region:
        is_name = face.name in ours or face.name.casefold() not in _PLACEHOLDERS
        return Region(face.box, face.name if face.name and is_name else None)

    first = list(dict.fromkeys(map(region, mwg)))
    return merged(first, list(map(region, microsoft_faces(rdf, frame, mwg))))


def merged(first: list[Region], second: list[Region]) -> list[Region]:
    """`first`, and those of `second` that are neither the same face nor the same name."""
    paired = pair_boxes([region.box for region in second], [region.box for region in first])
    names = {region.name for region in first if region.name}
    return first + [r for i, r in enumerate(second) if i not in paired and r.name not in names]


class Mark(NamedTuple):
    """Our note in a sidecar that we wrote a region, or only the name in another program's."""

    area: Area
    name: str
    whole: bool


def marks_in(rdf: xmp.Element) -> list[Mark]:
    marks = []
    for item in _items(xmp.properties(rdf, "facefold:Written")):
        if area := _four(xmp.text(item, "facefold:Area")):
            whole = xmp.text(item, "facefold:Part") == "region"
            marks.append(Mark(Area(*area), xmp.text(item, "facefold:Name"), whole))
    return marks


def _mwg_area(area: xmp.Element | None, size: xmp.Element | None, frame: Frame) -> Area | None:
    values = _four("; ".join(xmp.text(area, f"stArea:{field}") for field in Area._fields))
    if not values:
        return None
    x, y, w, h = values
    if xmp.text(area, "stArea:unit").lower().startswith("pixel") and min(w, h) > 1:
        stated = sorted(_numbers(f"{xmp.text(size, 'stDim:w')}; {xmp.text(size, 'stDim:h')}"))
        # Only the scale is taken from the stated size, since its sides may be swapped.
        scale = stated[-1] / max(frame.stored_size) if stated and stated[-1] >= 1 else 1
        width, height = (side * scale for side in frame.stored_size)
        return Area(x / width, y / height, w / width, h / height)
    return Area(x, y, w, h)


def _four(text: str) -> list[float] | None:
    numbers = _numbers(text)
    if len(numbers) > 4:  # written where the decimal mark is a comma
        numbers = _numbers(_DECIMAL_COMMA.sub(".", text))
    return numbers if len(numbers) == 4 else None


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text[:400])]


def _items(arrays: Iterable[xmp.Element | None]) -> list[xmp.Element]:
    items = [item for array in arrays for item in xmp.items(array)]
    if len(items) > MAX_REGIONS:
        raise PhotoError(f"XMP is over the limit of {MAX_REGIONS:,} regions")
    return items
