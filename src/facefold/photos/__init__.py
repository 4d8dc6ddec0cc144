"""Photos as files: finding them, decoding them, and their face tags.

Walking a tree imports neither NumPy nor Pillow, and each decoder loads on first use.
"""

from facefold.photos.face_tags import read_regions, write_regions
from facefold.photos.kinds import Other, PhotoFile
from facefold.photos.picture import Picture, jpeg_bytes, open_photo
from facefold.photos.reading import read_bytes
from facefold.photos.walking import walk

__all__ = [
    "Other",
    "PhotoFile",
    "Picture",
    "jpeg_bytes",
    "open_photo",
    "read_bytes",
    "read_regions",
    "walk",
    "write_regions",
]
