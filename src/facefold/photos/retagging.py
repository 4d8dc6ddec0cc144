"""Bringing the regions and keywords in one XMP packet into line with the library's names."""

from collections.abc import Sequence

from facefold.errors import PhotoError
from facefold.photos import keywords, xmp
from facefold.photos.overlap import pair_boxes
from facefold.photos.regions import (
    MICROSOFT_NAME,
    MWG_NAME,
    NO_MISTAKE,
    OUR_RECTANGLES,
    Frame,
    Mistake,
    Tagged,
    likeliest,
    marks_in,
    microsoft_faces,
    microsoft_items,
    mwg_faces,
    other_shape,
    stated_size,
)
from facefold.records import Box, Region

_UNMOVED = 0.9
_SIZE_IS_OURS = "facefold:AddedDimensions"


def retagged(packet: bytes, regions: Sequence[Region], frame: Frame) -> bytes | None:
    """The new packet: None if it needs no change, and empty if nothing is left in it.

    A name whose box is empty becomes a keyword and no region.
    """
    rdf = xmp.parse(packet)
    before = xmp.serialized(rdf)
    boxes = (
        (frame.box(frame.area(region.box)), xmp.spaced(region.name or "")) for region in regions
    )
    wanted = sorted({(box, name) for box, name in boxes if box and name})
    try:
        _Retagger(rdf, frame).apply(wanted)
        names = {xmp.spaced(region.name or "") for region in regions} - {""}
        keywords.write_names(rdf, sorted(names))
    except ValueError as error:
        raise PhotoError("a name has a control character, which XMP cannot hold") from error
    after = xmp.serialized(rdf)
    if after == before:
        return None
    mwg_faces(rdf, frame)  # refuses to write more regions than we would read
    return after if len(rdf) else b""


class _Retagger:
    def __init__(self, rdf: xmp.Element, frame: Frame) -> None:
        self._rdf, self._frame = rdf, frame
        self._marks: dict[str, list[tuple[Box, bool, str]]] = {}
        for mark in marks_in(rdf):
            if box := frame.box(mark.area):
                self._marks.setdefault(mark.name, []).append((box, mark.whole, mark.was))
        self._written: set[tuple[Box, str, bool, str]] = set()

    def apply(self, wanted: list[tuple[Box, str]]) -> None:
        mwg = mwg_faces(self._rdf, self._frame)
        microsoft = microsoft_faces(self._rdf, self._frame, mwg)
        ours = [face for face in mwg if self._marked(face, whole=True)]
        theirs = [face for face in mwg if not self._marked(face, whole=True)]
        # Regions that are not where their faces are must not take the names of who is there now.
        is_stale = other_shape(self._rdf, self._frame) is not None
        is_astray = is_stale or likeliest(self._theirs, [box for box, _ in wanted]) != NO_MISTAKE
        in_theirs = self._rename(microsoft, [] if is_stale else wanted, MICROSOFT_NAME)
        covered = self._rename(theirs, [] if is_astray else wanted, MWG_NAME)
        needed = [each for i, each in enumerate(wanted) if i not in covered]
        present = {(face.box, face.name): face for face in ours}
        for box, name in needed:
            self._written.add((box, name, True, ""))
            if present.pop((box, name), None) is None:
                self._add(box, name)
        for face in present.values():
            xmp.remove(face.element)
        if present:
            self._drop_empty_lists()
        if wanted:
            self._state_size(replace=is_stale and not theirs)
        elif xmp.words(self._rdf, _SIZE_IS_OURS):
            if (size := stated_size(self._rdf)) is not None:
                xmp.remove(size)
            xmp.set_words(self._rdf, _SIZE_IS_OURS, [])
        self._write_rectangles([each for i, each in enumerate(wanted) if i not in in_theirs])
        self._write_marks()

    def _theirs(self, mistake: Mistake) -> list[Tagged]:
        faces = mwg_faces(self._rdf, self._frame, mistake)
        return [face for face in faces if face.name not in self._marks]

    def _marked(self, face: Tagged, *, whole: bool) -> bool:
        return self._was(face, whole=whole) is not None

    def _was(self, face: Tagged, *, whole: bool) -> str | None:
        """The name before ours, or None if it is not ours.

        A region that another program has renamed or moved since is that program's now.
        """
        for box, kind, was in self._marks.get(face.name, ()):
            if kind == whole and box.overlap(face.box) > _UNMOVED:
                return was
        return None

    def _rename(self, faces: list[Tagged], wanted: list[tuple[Box, str]], field: str) -> set[int]:
        """Others' regions keep their boxes. Returns the positions in `wanted` that they cover."""
        boxes = sorted({face.box for face in faces})  # some programs list a face twice
        pairs = pair_boxes(boxes, [box for box, _ in wanted])
        names = {boxes[i]: wanted[j][1] for i, j in pairs.items()}
        for face in faces:
            was = self._was(face, whole=False)
            theirs = face.name if was is None else was
            name = names.get(face.box, theirs)
            if name != face.name:
                xmp.set_text(face.element, field, name or None)
            if name != theirs:
                self._written.add((face.box, name, False, theirs))
        return set(pairs.values())

    def _add(self, box: Box, name: str) -> None:
        item = xmp.add_struct(self._list(), "rdf:li", {MWG_NAME: name, "mwg-rs:Type": "Face"})
        area = {
            f"stArea:{key}": _decimal(value)
            for key, value in self._frame.area(box)._asdict().items()
        }
        xmp.add_struct(item, "mwg-rs:Area", {**area, "stArea:unit": "normalized"})

    def _list(self) -> xmp.Element:
        """The bag of MWG regions, made where it is missing."""
        found = xmp.properties(self._rdf, "mwg-rs:Regions")
        regions = found[0] if found else xmp.add_property(self._rdf, "mwg-rs:Regions")
        return _bag(regions, "mwg-rs:RegionList")

    def _state_size(self, *, replace: bool) -> None:
        """Immich passes by regions that do not say what they were measured in."""
        size = stated_size(self._rdf)
        if size is not None:
            if not replace and xmp.text(size, "stDim:w") and xmp.text(size, "stDim:h"):
                return
            xmp.remove(size)
        width, height = self._frame.stored_size
        fields = {"stDim:w": str(width), "stDim:h": str(height), "stDim:unit": "pixel"}
        regions = xmp.properties(self._rdf, "mwg-rs:Regions")[0]
        xmp.add_struct(xmp.as_struct(regions), "mwg-rs:AppliedToDimensions", fields)
        if size is None and not xmp.words(self._rdf, _SIZE_IS_OURS):
            xmp.add_property(self._rdf, _SIZE_IS_OURS).text = "True"

    def _write_rectangles(self, wanted: list[tuple[Box, str]]) -> None:
        """The same faces in Microsoft's scheme, which gives the corner."""
        rdf, notes = self._rdf, {}
        for box, name in wanted:
            x, y, w, h = self._frame.area(box)
            rectangle = ", ".join(_decimal(max(each, 0)) for each in (x - w / 2, y - h / 2, w, h))
            notes[f"{rectangle}={name}"] = {"MPReg:Rectangle": rectangle, MICROSOFT_NAME: name}
        ours = set(xmp.words(rdf, OUR_RECTANGLES))
        present = {note: item for item, note in microsoft_items(rdf) if note in ours}
        for note in sorted(notes.keys() - present.keys()):
            found = xmp.properties(rdf, "MP:RegionInfo")
            info = found[0] if found else xmp.add_property(rdf, "MP:RegionInfo")
            xmp.add_struct(_bag(info, "MPRI:Regions"), "rdf:li", notes[note])
        for note in present.keys() - notes.keys():
            xmp.remove(present[note])
        if present and not microsoft_items(rdf):
            for info in xmp.properties(rdf, "MP:RegionInfo"):
                xmp.remove(info)
        xmp.set_words(rdf, OUR_RECTANGLES, sorted(notes))

    def _drop_empty_lists(self) -> None:
        usual = {xmp.tag("mwg-rs:RegionList"), xmp.tag("mwg-rs:AppliedToDimensions")}
        for regions in xmp.properties(self._rdf, "mwg-rs:Regions"):
            is_empty = not list(xmp.items(xmp.child(regions, "mwg-rs:RegionList")))
            if is_empty and {field.tag for field in xmp.body(regions)} <= usual:
                xmp.remove(regions)

    def _write_marks(self) -> None:
        before = {(box, name, *rest) for name, marks in self._marks.items() for box, *rest in marks}
        if before == self._written:
            return
        for old in xmp.properties(self._rdf, "facefold:Written"):
            xmp.remove(old)
        if self._written:
            bag = xmp.add(xmp.add_property(self._rdf, "facefold:Written"), "rdf:Bag")
            for box, name, whole, was in sorted(self._written):
                fields = {
                    "facefold:Name": name,
                    "facefold:Area": ", ".join(map(_decimal, self._frame.area(box))),
                    "facefold:Part": "region" if whole else "name",
                }
                xmp.add_struct(bag, "rdf:li", {**fields, "facefold:Was": was} if was else fields)


def _bag(struct: xmp.Element, field: str) -> xmp.Element:
    array = xmp.child(struct, field)
    if array is None:
        array = xmp.add(xmp.as_struct(struct), field)
    bag = array.find("*")
    return xmp.add(array, "rdf:Bag") if bag is None else bag


def _decimal(fraction: float) -> str:
    return f"{fraction:.7f}"  # enough to give back the very pixel in the widest panorama
