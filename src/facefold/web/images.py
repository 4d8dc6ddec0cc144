"""Files: the page's own assets by name, and faces and photos by their id in the catalog."""

import threading
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

from facefold.photos import Picture, jpeg_bytes
from facefold.web.inputs import Id, OpenLibrary

LONGEST_SIDE = 2048

# Not from `mimetypes`, which on Windows takes whatever the registry says.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ASSETS = {
    file.name: (file.read_bytes(), _TYPES[suffix])
    for file in files("facefold.web").joinpath("static").iterdir()
    if (suffix := PurePath(file.name).suffix) in _TYPES
}
# Leafing quickly through very large photos must not fill the memory.
_DECODING = threading.Semaphore(2)

router = APIRouter()


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    return _asset(name)


@router.get("/faces/{face}.jpg")
def thumbnail(library: OpenLibrary, face: Id) -> Response:
    if jpeg := library.thumbnail(face):
        return Response(jpeg, media_type="image/jpeg")
    library.face(face)  # An unknown face is an error; one of the user's own descriptors is not.
    return _asset("faceless.svg")


@router.get("/photos/{photo}.jpg")
def preview(library: OpenLibrary, photo: Id, frame: float = 0) -> Response:
    with _DECODING:
        return Response(_shrunk(library.picture(photo, frame)), media_type="image/jpeg")


def _asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    content, kind = _ASSETS[name]
    return Response(content, media_type=kind)


def _shrunk(picture: Picture) -> bytes:
    import numpy as np
    from PIL import Image

    # A little under the limit will do, which lets a 12-megapixel JPEG decode at half size.
    scale = min(1.0, 0.9 * LONGEST_SIDE / max(picture.width, picture.height))
    image = Image.fromarray(picture.pixels(scale))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return jpeg_bytes(np.asarray(image))
