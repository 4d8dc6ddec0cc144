"""What `facefold scan` is compared with. Each runs as a process of its own and prints its faces.

    python -m benchmarks.scan_peers NAME PHOTOS PACK [--limit N]

Each imports only what it uses, so that its start-up is its own.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

SIDE = 640
SCORE = 0.7


def opencv(photos: list[Path], pack: Path, *, enlarge: bool = False) -> int:
    """The plain loop over OpenCV's two face classes, with OpenCV's own threads."""
    import cv2

    detector = cv2.FaceDetectorYN.create(str(pack / "detector.onnx"), "", (SIDE, SIDE), SCORE)
    recognizer = cv2.FaceRecognizerSF.create(str(pack / "embedder.onnx"), "")
    descriptors = []
    for photo in photos:
        pixels = small = cv2.imread(str(photo))
        zoom = SIDE / max(pixels.shape)
        if zoom < 1 or enlarge:
            small = cv2.resize(pixels, None, fx=zoom, fy=zoom)
        detector.setInputSize(small.shape[1::-1])
        faces = detector.detect(small)[1]
        for face in () if faces is None else faces:
            face[:14] *= pixels.shape[1] / small.shape[1]
            descriptors.append(recognizer.feature(recognizer.alignCrop(pixels, face)))
    return len(descriptors)


def face_recognition(photos: list[Path], _: Path) -> int:
    """The dlib calls behind `load_image_file` and `face_encodings`, at their defaults."""
    import dlib
    import numpy as np
    from PIL import Image

    models = Path(str(distribution("face-recognition-models").locate_file("")))
    models /= "face_recognition_models/models"
    detector = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
    network = dlib.face_recognition_model_v1(
        str(models / "dlib_face_recognition_resnet_model_v1.dat")
    )
    descriptors = []
    for photo in photos:
        pixels = np.array(Image.open(photo).convert("RGB"))
        for box in detector(pixels, 1):
            descriptors.append(network.compute_face_descriptor(pixels, landmarks(pixels, box), 1))
    return len(descriptors)


def decode(photos: list[Path], _: Path, *, reduction: int) -> int:
    """Read and decode with libjpeg-turbo on every core, and nothing else."""
    import simplejpeg

    def one(photo: Path) -> None:
        data = photo.read_bytes()
        height, width, *_ = simplejpeg.decode_jpeg_header(data)
        simplejpeg.decode_jpeg(data, min_height=height // reduction, min_width=width // reduction)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(one, photos))
    return 0


PEERS = {
    "opencv": opencv,
    "opencv-enlarging": partial(opencv, enlarge=True),
    "face-recognition": face_recognition,
    "decode-quarter": partial(decode, reduction=4),
    "decode-full": partial(decode, reduction=1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=PEERS)
    parser.add_argument("photos", type=Path)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))[: options.limit]
    print(PEERS[options.name](photos, options.pack))


if __name__ == "__main__":
    main()
