"""A photo with its faces boxed and labelled."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont

from facefold.photos import Picture, jpeg_bytes
from facefold.records import Match

LONGEST = 1600
SHORTEST = 400

_KNOWN = (0, 114, 178)
_UNKNOWN = (213, 94, 0)


def annotate(picture: Picture, matches: Sequence[Match]) -> Image.Image:
    longest = max(picture.width, picture.height)
    scale = min(max(longest, SHORTEST), LONGEST) / longest
    size = [max(1, round(side * scale)) for side in (picture.width, picture.height)]
    image = Image.fromarray(picture.pixels(min(scale, 1.0))).resize(size, Image.Resampling.LANCZOS)
    height = max(14, max(size) // 55)
    font = ImageFont.truetype(findfont(FontProperties(family=["DejaVu Sans"])), height)
    pen = ImageDraw.Draw(image)
    for match in matches:
        left, top, across, down = (side * scale for side in match.box)
        colour = _KNOWN if match.name else _UNKNOWN
        label = (match.name or "unknown")[:40]
        pen.rectangle((left, top, left + across, top + down), outline=colour, width=height // 6)
        width = pen.textlength(label, font) + height / 2
        x, y = max(0, min(left, size[0] - width)), min(top + down, size[1] - 1.4 * height)
        pen.rectangle((x, y, x + width, y + 1.4 * height), fill=colour)
        pen.text((x + height / 4, y + height / 8), label, "white", font)
    return image


def save_annotated(picture: Picture, matches: Sequence[Match], folder: Path, stem: str) -> Path:
    """Under a name that no file has, since the folder may be the originals' own."""
    jpeg = jpeg_bytes(np.asarray(annotate(picture, matches)), quality=90)
    number = 1
    while True:
        path = folder / f"{stem[:50]}.who{number if number > 1 else ''}.jpg"
        try:
            with path.open("xb") as file:
                file.write(jpeg)
        except FileExistsError:
            number += 1
        else:
            return path
