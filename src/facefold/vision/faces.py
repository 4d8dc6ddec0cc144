"""From one photo to its faces: box, descriptor, quality and thumbnail."""

from collections.abc import Sequence

import numpy as np

from facefold.photos import Picture, jpeg_bytes
from facefold.records import Box, FoundFace
from facefold.vision.canvas import Canvas
from facefold.vision.geometry import centred
from facefold.vision.networks import Embedder, Floats, Image, Networks
from facefold.vision.quality import face_quality, measure
from facefold.vision.search import ENOUGH_FACE, QUARTER, Sighting, search_faces

THUMBNAIL_SIZE = 128

_THUMBNAIL_FILL = 0.75


def find_faces(picture: Picture, networks: Networks) -> list[FoundFace]:
    """Every face in a photo, best first, whichever way up it lies."""
    faces, canvas = search_faces(picture, networks.detector)
    crops = [aligned(face, canvas, networks.embedder) for face in faces]
    return described(faces, crops, canvas, networks)


def aligned(face: Sighting, canvas: Canvas, embedder: Embedder) -> Image:
    return canvas.view(embedder.transform(face.box, face.landmarks), embedder.size, embedder.size)


def described(
    faces: Sequence[Sighting], crops: Sequence[Image], canvas: Canvas, networks: Networks
) -> list[FoundFace]:
    detector, embedder = networks.detector, networks.embedder
    found = []
    for face, crop, descriptor in zip(faces, crops, embedder.embed(crops), strict=True):
        certainty = (face.score - detector.doubtful) / (1 - detector.doubtful)
        # A second pass doubles a face's cost, and measurably helps only with profiles.
        if face.in_profile and not embedder.mirrors:
            descriptor = (descriptor + embedder.embed([crop[:, ::-1]])[0]) / 2
        found.append(
            FoundFace(
                box=inside(face.box, canvas),
                score=face.score,
                quality=face_quality(measure(crop, face.box, face.landmarks, certainty)),
                descriptor=descriptor / np.linalg.norm(descriptor),
                thumbnail=_thumbnail(canvas, face.box, face.turn),
            )
        )
    return found


def face_at(picture: Picture, box: Box) -> FoundFace:
    """A face that someone drew or tagged and no detector saw: it has no descriptor."""
    area = np.array(box, np.float32)
    canvas = Canvas(picture, ENOUGH_FACE / max(box.width, box.height, 1))
    return FoundFace(box, 0.0, 0.0, None, _thumbnail(canvas, area, 0))


def _thumbnail_zoom(box: Floats) -> float:
    return _THUMBNAIL_FILL * THUMBNAIL_SIZE / max(float(box[2:].max()), 1.0)


def _thumbnail(canvas: Canvas, box: Floats, turn: int) -> bytes:
    x, y = (box[:2] + box[2:] / 2).tolist()
    transform = centred(x, y, _thumbnail_zoom(box), turn * QUARTER, THUMBNAIL_SIZE, THUMBNAIL_SIZE)
    return jpeg_bytes(canvas.view(transform, THUMBNAIL_SIZE, THUMBNAIL_SIZE))


def inside(box: Floats, canvas: Canvas) -> Box:
    x, y, width, height = box.tolist()
    left = min(max(round(x), 0), canvas.width - 1)
    top = min(max(round(y), 0), canvas.height - 1)
    right, bottom = min(round(x + width), canvas.width), min(round(y + height), canvas.height)
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))
