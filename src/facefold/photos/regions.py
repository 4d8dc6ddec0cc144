"""Reading face regions, in the MWG's scheme and in Microsoft's."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from facefold.errors import PhotoError
from facefold.photos import xmp
from facefold.photos.formats import MAX_REGIONS
from facefold.photos.orientation import TURNS, Area
from facefold.photos.overlap import pair_boxes
from facefold.records import Box, Region

MWG_NAME = "mwg-rs:Name"
MICROSOFT_NAME = "MPReg:PersonDisplayName"
OUR_RECTANGLES = "facefold:Rectangles"
"""Our note of the Microsoft regions that we wrote. Each repeats an MWG region."""

# What other programs write for a face that has no name. Taken as names, they would merge strangers.
_PLACEHOLDERS = {"unknown", "unconfirmed", "ignored", "ffffffffffffffff"}
_SAME_SHAPE = 0.025
_FITS = 0.4
"""The overlap at which a region is on a face, and not merely near it."""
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


class Mistake(NamedTuple):
    """How a program may have got its regions wrong."""

    upright: bool = False
    """It measured on the picture as shown, not as stored."""
    shift: float = 0
    """It gave the corner for the centre, or the reverse: this much of the size is to be added."""

    def box(self, area: Area, frame: Frame) -> Box | None:
        x, y, w, h = area
        meant = Area(x + self.shift * w, y + self.shift * h, w, h)
        return (frame._replace(orientation=1) if self.upright else frame).box(meant)


NO_MISTAKE = Mistake()
_MISTAKES = (Mistake(True), Mistake(False, 0.5), Mistake(True, 0.5))


def stated_size(rdf: xmp.Element) -> xmp.Element | None:
    structs = xmp.properties(rdf, "mwg-rs:Regions")
    return xmp.child(structs[0], "mwg-rs:AppliedToDimensions") if structs else None


def _sides(size: xmp.Element | None) -> list[float]:
    return _numbers(f"{xmp.text(size, 'stDim:w')}; {xmp.text(size, 'stDim:h')}")


def other_shape(rdf: xmp.Element, frame: Frame) -> str | None:
    """The size that the regions were measured in, unless it has the shape of the photo."""
    sides = _sides(stated_size(rdf))
    if len(sides) != 2 or not 1 < min(sides) <= max(sides) < math.inf:
        return None
    short, long = sorted(frame[:2])
    stretch = abs(math.log(max(sides) / min(sides) * short / long))
    return f"{sides[0]:.0f} x {sides[1]:.0f}" if stretch > _SAME_SHAPE + 1 / short else None


def mwg_faces(rdf: xmp.Element, frame: Frame, mistake: Mistake = NO_MISTAKE) -> list[Tagged]:
    structs, size = xmp.properties(rdf, "mwg-rs:Regions"), stated_size(rdf)
    faces = []
    for item in _items(xmp.child(struct, "mwg-rs:RegionList") for struct in structs):
        if xmp.text(item, "mwg-rs:Type").lower() == "face":
            measured_in = frame._replace(orientation=1) if mistake.upright else frame
            area = _mwg_area(xmp.child(item, "mwg-rs:Area"), size, measured_in)
            if area and (box := mistake.box(area, frame)):
                faces.append(Tagged(item, box, xmp.text(item, MWG_NAME)))
    return faces


def microsoft_items(rdf: xmp.Element) -> list[tuple[xmp.Element, str]]:
    """Each region, and how `OUR_RECTANGLES` would list it."""
    structs = xmp.properties(rdf, "MP:RegionInfo")
    return [
        (item, f"{xmp.text(item, 'MPReg:Rectangle')}={xmp.text(item, MICROSOFT_NAME)}")
        for item in _items(xmp.child(struct, "MPRI:Regions") for struct in structs)
    ]


def microsoft_faces(
    rdf: xmp.Element, frame: Frame, mwg: Sequence[Tagged], mistake: Mistake = NO_MISTAKE
) -> list[Tagged]:
    """`mwg` are the same packet's other regions, which show what its writer measured from."""
    ours = set(xmp.words(rdf, OUR_RECTANGLES))
    areas = []
    for item, note in microsoft_items(rdf):
        if note not in ours and (corner_and_size := _four(xmp.text(item, "MPReg:Rectangle"))):
            left, top, w, h = corner_and_size
            areas.append((item, Area(left + w / 2, top + h / 2, w, h)))

    def read_in(frame: Frame) -> list[Tagged]:
        # These give the corner, so the mistake is to give the centre.
        reading = mistake._replace(shift=-mistake.shift)
        boxes = ((item, reading.box(area, frame)) for item, area in areas)
        return [Tagged(item, box, xmp.text(item, MICROSOFT_NAME)) for item, box in boxes if box]

    def agreement(faces: list[Tagged]) -> float:
        pairs = pair_boxes([face.box for face in faces], [face.box for face in mwg])
        return sum(faces[i].box.overlap(mwg[j].box) for i, j in pairs.items())

    # Some programs turn the MWG's regions with the photo and leave Microsoft's as they showed.
    return max(read_in(frame), read_in(frame._replace(orientation=1)), key=agreement)


def likeliest(read: Callable[[Mistake], Sequence[Tagged]], faces: Sequence[Box]) -> Mistake:
    """A mistake is believed only if it puts more of the regions on faces, and most of them."""

    def on_faces(regions: Sequence[Tagged]) -> int:
        pairs = pair_boxes([region.box for region in regions], faces)
        return sum(regions[i].box.overlap(faces[j]) >= _FITS for i, j in pairs.items())

    plain = read(NO_MISTAKE)
    if not faces or (plain and on_faces(plain) == len(plain)):
        return NO_MISTAKE
    best = max((NO_MISTAKE, *_MISTAKES), key=lambda mistake: on_faces(read(mistake)))
    return best if 2 * on_faces(read(best)) > len(plain) else NO_MISTAKE


def regions_in(packet: bytes, frame: Frame, faces: Sequence[Box] = ()) -> list[Region]:
    """`faces` are those found in the photo. Raises `PhotoError` for another frame's regions."""
    rdf = xmp.parse(packet)
    marks = marks_in(rdf)
    ours = {mark.name for mark in marks}
    written = {mark.name for mark in marks if mark.whole}

    def region(face: Tagged) -> Region:
        is_name = face.name in ours or face.name.casefold() not in _PLACEHOLDERS
        return Region(face.box, face.name if face.name and is_name else None)

    def read_mwg(mistake: Mistake) -> list[Tagged]:
        return [face for face in mwg_faces(rdf, frame, mistake) if face.name not in written]

    mwg = mwg_faces(rdf, frame)
    if size := other_shape(rdf, frame):
        everyone = {region(face).name for face in (*mwg, *microsoft_faces(rdf, frame, mwg))}
        if names := sorted(name for name in everyone if name and name not in written):
            raise PhotoError(
                f"the regions of {', '.join(names)} were measured in a frame of another shape "
                f"({size}), as before a crop, so they name nobody"
            )
        return []
    if (mistake := likeliest(read_mwg, faces)) != NO_MISTAKE:
        mwg = [face for face in mwg if face.name in written] + read_mwg(mistake)
    read_microsoft = partial(microsoft_faces, rdf, frame, mwg)
    microsoft = read_microsoft(likeliest(read_microsoft, faces))
    return merged(list(dict.fromkeys(map(region, mwg))), list(map(region, microsoft)))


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
    was: str = ""
    """The other program's own name for the face."""


def marks_in(rdf: xmp.Element) -> list[Mark]:
    marks = []
    for item in _items(xmp.properties(rdf, "facefold:Written")):
        if area := _four(xmp.text(item, "facefold:Area")):
            whole = xmp.text(item, "facefold:Part") == "region"
            name, was = (xmp.text(item, f"facefold:{field}") for field in ("Name", "Was"))
            marks.append(Mark(Area(*area), name, whole, was))
    return marks


def _mwg_area(area: xmp.Element | None, size: xmp.Element | None, frame: Frame) -> Area | None:
    values = _four("; ".join(xmp.text(area, f"stArea:{field}") for field in Area._fields))
    if not values:
        return None
    x, y, w, h = values
    if xmp.text(area, "stArea:unit").lower().startswith("pixel") and min(w, h) > 1:
        stated = sorted(_sides(size))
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
