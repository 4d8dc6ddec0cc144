"""Fuzzes the reading and writing of face regions. It needs atheris and is not part of a test run.

python -m tests.photos.fuzz_regions -max_total_time=60
"""

import re
import sys

import atheris

with atheris.instrument_imports(include=["facefold.photos"]):
    from facefold.photos.regions import regions_in
    from facefold.photos.retagging import retagged

from facefold.errors import PhotoError
from tests.photos.test_face_tags import ANNA, BO, FRAME, PET, PIXELS, face, microsoft, mwg, packet

SEED = retagged(packet(mwg(face(), face("Pix", PIXELS), PET) + microsoft()), [BO], FRAME)
TOKENS = re.findall(
    rb'<(?:mwg-rs:Area|rdf:li MP)[^>]*/>|[\w:-]+="[^"]*"|<[\w:/-]+|[^<\s>]+|[\s>]+|<', SEED
)
assert b"".join(TOKENS) == SEED
ELEMENTS = [whole for whole, _ in re.findall(rb"(?s)(?=(<([\w:-]+)[ >].*?</\2>))", SEED)]


def edited(data):
    """Random bytes are almost never XML, so they choose edits to a packet that is."""
    source = atheris.FuzzedDataProvider(data)
    tokens = list(TOKENS)
    for _ in range(source.ConsumeIntInRange(0, 6)):
        at = source.ConsumeIntInRange(0, len(tokens) - 1)
        match source.ConsumeIntInRange(0, 3):
            case 0:
                tokens[at] = source.PickValueInList(TOKENS)
            case 1:
                tokens[at] += source.PickValueInList(ELEMENTS)
            case 2:
                tokens[at] = re.sub(
                    rb"\d+\.?\d*", b"%g" % source.ConsumeFloat(), tokens[at], count=1
                )
            case _:
                tokens[at] = source.ConsumeBytes(source.ConsumeIntInRange(0, 8))
    return b"".join(tokens), FRAME._replace(orientation=source.ConsumeIntInRange(1, 8))


def check(data):
    content, frame = edited(data)
    try:
        regions = regions_in(content, frame)
    except PhotoError:
        return
    for left, top, width, height in (region.box for region in regions):
        assert 0 <= left < left + width <= frame.width
        assert 0 <= top < top + height <= frame.height
    for wanted in ([ANNA, BO], []):
        content = retagged(content, wanted, frame) or content
        assert {each.name for each in wanted} <= {each.name for each in regions_in(content, frame)}
        assert not retagged(content, wanted, frame)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
