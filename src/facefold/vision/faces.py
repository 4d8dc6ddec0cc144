"""From one photo to its faces: box, descriptor, quality and thumbnail."""

import numpy as np

from facefold.photos import Picture, jpeg_bytes
from facefold.records import Box, FoundFace
from facefold.vision.canvas import Canvas
from facefold.vision.geometry import centred
from facefold.vision.networks import Floats, Networks
from facefold.vision.quality import face_quality, measure
from facefold.vision.search import ENOUGH_FACE, QUARTER, search_faces

THUMBNAIL_SIZE = 128

_THUMBNAIL_FILL = 0.75


def find_faces(picture: Picture, networks: Networks) -> list[FoundFace]:
    """Every face in a photo, best first, whichever way up it lies."""
    detector, embedder = networks.detector, networks.embedder
    faces, canvas = search_faces(picture, detector)
    transforms = (embedder.transform(face.box, face.landmarks) for face in faces)
    crops = [canvas.view(transform, embedder.size, embedder.size) for transform in transforms]
    found = []
    for face, crop, descriptor in zip(faces, crops, embedder.embed(crops), strict=True):
        certainty = (face.score - detector.doubtful) / (1 - detector.doubtful)
        # A second pass doubles a face's cost, and measurably helps only with profiles.
        if face.in_profile and not embedder.mirrors:
            descriptor = (descriptor + embedder.embed([crop[:, ::-1]])[0]) / 2
        found.append(
            FoundFace(
                box=_inside(face.box, picture),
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


def _inside(box: Floats, picture: Picture) -> Box:
    x, y, width, height = box.tolist()
    left = min(max(round(x), 0), picture.width - 1)
    top = min(max(round(y), 0), picture.height - 1)
    right, bottom = min(round(x + width), picture.width), min(round(y + height), picture.height)
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))
