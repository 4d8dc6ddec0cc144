"""From any depth, colour model and profile to 8-bit RGB that looks like sRGB."""

from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

Pixels = NDArray[np.uint8]

_BAND_PIXELS = 2**18
_SKIN_AND_GREYS = bytes(
    [232, 190, 165, 198, 140, 110, 141, 95, 68, 84, 56, 42, 64, 64, 64, 160, 160, 160]
)
# Display P3 and Adobe RGB move those colours by less than a change of light does. Taking their
# values as they are squeezes the gamut instead of clipping it, and costs no time.
_HARMLESS_SHIFT = 20


def rgb_pixels(image: Image.Image, reduction: int = 1) -> Pixels:
    """Deep values are scaled down, and what is transparent shows as white."""
    image.load()
    if image.mode.startswith(("I", "F")):
        image = _scaled_to_bytes(image)
    width, height = image.size
    pixels = np.empty((-(-height // reduction), -(-width // reduction), 3), np.uint8)
    # In bands, since each conversion makes a copy, and one of 200 megapixels takes 800 MB.
    rows = max(_BAND_PIXELS // width // reduction, 1)
    for row in range(0, len(pixels), rows):
        band = image.crop((0, row * reduction, width, min((row + rows) * reduction, height)))
        pixels[row : row + rows] = np.asarray(_to_rgb(band).reduce(reduction))
    return pixels


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        front = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(front, mask=front)
    return image if image.mode == "RGB" else image.convert("RGB")


def corrected(pixels: Pixels, profile: bytes | None) -> Pixels:
    """Pixels converted to sRGB if their ICC profile is far from it, as ProPhoto is."""
    transform = _transform_to_srgb(profile) if profile else None
    return pixels if transform is None else np.asarray(transform.apply(Image.fromarray(pixels)))


def left_in(profile: bytes | None) -> bytes | None:
    """The profile, if it still describes the pixels that `corrected` returns."""
    is_rgb = profile is not None and profile[16:20] == b"RGB "
    return profile if profile and is_rgb and _transform_to_srgb(profile) is None else None


def _scaled_to_bytes(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0)
        scaled = values.clip(0) * (255 / max(float(values.max()), 1.0)) + 0.5
    else:
        # Scanners put 10 to 14 bits in a 16-bit file, which would otherwise come out black.
        scaled = values.clip(0) >> max(int(values.max()).bit_length() - 8, 0)
    return Image.fromarray(scaled.astype(np.uint8))


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB"), "RGB", "RGB"
        )
    except (OSError, ImageCms.PyCMSError):  # damaged, or a profile for grey or CMYK
        return None
    probe = Image.frombytes("RGB", (len(_SKIN_AND_GREYS) // 3, 1), _SKIN_AND_GREYS)
    shift = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe)
    return transform if np.abs(shift).max() > _HARMLESS_SHIFT else None
