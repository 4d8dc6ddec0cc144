"""A JPEG file as its segments, and mending one whose end is wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

START_OF_IMAGE, START_OF_SCAN, END_OF_IMAGE = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"

# Inside a scan, FF 00 is a data byte and FF D0 to D7 only restart the coder.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_FRAMES = {0xC0, 0xC1, 0xC2, 0xC9, 0xCA}
_PROGRESSIVE = {0xC2, 0xCA}


class Segment(NamedTuple):
    marker: int
    start: int
    end: int
    """After a scan's header, its data counts too."""


def segments(jpeg: bytes) -> Iterator[Segment]:
    """In the file's order, up to the end marker. Stray bytes between two are passed by."""
    found = _MARKER.search(jpeg, len(START_OF_IMAGE))
    while found and found[0] != END_OF_IMAGE:
        marker, start = found[0], found.start()
        end = start + 2 + max(int.from_bytes(jpeg[start + 2 : start + 4]), 2)
        found = _MARKER.search(jpeg, end)
        if marker == START_OF_SCAN:
            end = found.start() if found else len(jpeg)
        yield Segment(marker[1], start, end)


def ended_properly(jpeg: bytes) -> bytes | None:
    """The file up to the end of its last scan, and an end marker. None if that scan never began.

    A Samsung panorama has no end marker, and its pixels run straight into a video, whose bytes
    a decoder takes for segments.
    """
    lacking: set[tuple[int, int]] = set()  # a colour component, and a coefficient of it
    progressive = False
    for marker, start, end in segments(jpeg):
        content = jpeg[start + 4 : start + 32]
        if marker in _FRAMES:
            progressive = marker in _PROGRESSIVE
            lacking = {(c, k) for c in content[6 : 6 + 3 * content[5] : 3] for k in range(64)}
        elif marker == START_OF_SCAN[1]:
            after = 1 + 2 * content[0]
            # Samsung also leaves these three at zero, and only a progressive scan needs them.
            first, last, precision = content[after : after + 3] if progressive else (0, 63, 0)
            if not precision & 0xF:
                lacking -= {(c, k) for c in content[1:after:2] for k in range(first, last + 1)}
            if not lacking:
                return jpeg[:end] + END_OF_IMAGE
    return None
