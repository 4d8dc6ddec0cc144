"""Everyday edits of a photo's file, which keep their own account of where each pixel came from."""

import numpy as np
from PIL import Image, ImageOps

from tests.support import exif_of


def upright(path):
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image)


def rate(path):
    """Other bytes, and the same pixels."""
    with path.open("ab") as file:
        file.write(b"a rating")
    return np.eye(3)


def save_again(path, quality=92):
    upright(path).save(path, quality=quality)
    return np.eye(3)


def resize(path, factor=0.96):
    image = upright(path)
    width, height = (round(side * factor) for side in image.size)
    image.resize((width, height)).save(path, quality=85)
    return np.diag([image.width / width, image.height / height, 1])


def crop(path, left=0.06, top=0.04, right=0.02, bottom=0.08):
    image = upright(path)
    w, h = image.size
    x, y = round(left * w), round(top * h)
    image.crop((x, y, round(w - right * w), round(h - bottom * h))).save(path, quality=92)
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def turn(path, *, by_tag=True):
    """A quarter turn clockwise. Each edit returns the matrix from new pixels to old ones."""
    image = upright(path)
    if by_tag:
        image.save(path, quality=95, exif=exif_of(Orientation=6))
    else:
        image.transpose(Image.Transpose.ROTATE_270).save(path, quality=95)
    return np.array([[0, 1, 0], [-1, 0, image.height], [0, 0, 1]])


def middle(box, matrix):
    return (matrix @ [box.left + box.width / 2, box.top + box.height / 2, 1])[:2]
