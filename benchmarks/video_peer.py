"""What a scan of videos is compared with: OpenCV's loop, on one frame a second.

    python -m benchmarks.video_peer VIDEOS PACK OUT.npy

Frames in between are grabbed and never converted. The decoder and the networks have every core.
"""

import os
import sys
from pathlib import Path

import cv2
import numpy as np

from facefold.vision.packs import find_pack

SIDE = 640


def descriptors_in(videos: Path, pack: Path) -> np.ndarray:
    networks = find_pack(pack).load("cpu", threads=os.cpu_count())
    detector, embedder = networks.detector, networks.embedder
    found = []
    for path in sorted(videos.iterdir()):
        video, number = cv2.VideoCapture(str(path)), 0
        step = round(video.get(cv2.CAP_PROP_FPS))
        while video.grab():
            if number % step == 0:
                pixels = video.retrieve()[1]
                zoom = SIDE / max(pixels.shape)
                small = cv2.cvtColor(cv2.resize(pixels, None, fx=zoom, fy=zoom), cv2.COLOR_BGR2RGB)
                for box, landmarks, score in zip(*detector.detect(small), strict=True):
                    if score >= detector.confident:
                        transform = embedder.transform(box / zoom, landmarks / zoom)
                        crop = cv2.warpAffine(pixels, transform, (embedder.size,) * 2)
                        found.append(embedder.embed([crop[..., ::-1]])[0])
            number += 1
    return np.array(found) / np.linalg.norm(found, axis=1, keepdims=True)


if __name__ == "__main__":
    np.save(sys.argv[3], descriptors_in(Path(sys.argv[1]), Path(sys.argv[2])))
