"""Videos made of still photos, whose truth is known: who is on screen, and when."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

_QUICK = {
    "libx264": {"preset": "veryfast", "sc_threshold": "0"},
    **{name: {"sc_threshold": "1000000000"} for name in ("mpeg4", "mpeg2video", "h263", "wmv2")},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:scenecut=0"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
}


class Coding(NamedTuple):
    suffix: str = "mp4"
    codec: str = "libx264"
    key_seconds: float = 1.0
    size: tuple[int, int] = (640, 360)
    rate: int = 30
    bits_a_pixel: float = 0.2
    """Phones spend about 0.25 on H.264, and half of that on HEVC."""
    pixel_format: str = "yuv420p"


class Shot(NamedTuple):
    photos: Sequence[Path]
    """Side by side."""
    seconds: float


def write_video(path: Path, frames: Iterable[np.ndarray], coding: Coding, prepare=None) -> Path:
    """`prepare` may set more on the container and the stream, before the first frame."""
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as container:
        stream = container.add_stream(coding.codec, coding.rate)
        codec = stream.codec_context
        codec.options = _QUICK.get(coding.codec, {})
        (codec.width, codec.height), codec.pix_fmt = coding.size, coding.pixel_format
        codec.gop_size = max(round(coding.key_seconds * coding.rate), 1)
        codec.bit_rate = int(coding.bits_a_pixel * codec.width * codec.height * coding.rate)
        codec.thread_type = "AUTO"
        if prepare:
            prepare(container, stream)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            if codec.colorspace == 9:
                frame = frame.reformat(format=coding.pixel_format, dst_colorspace="bt2020")
            frame.pts, frame.time_base = number, Fraction(1, coding.rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def filmed(shots: Iterable[Shot], coding: Coding, seed: int = 0) -> Iterator[np.ndarray]:
    """Each shot's photos on a textured wall, through a hand-held camera with a grainy sensor."""
    random = np.random.default_rng(seed)
    width, height = coding.size
    grain = random.integers(0, 7, (height + 64, width, 3), np.uint8)
    for shot in shots:
        wall = random.integers(60, 200, (9, 16, 3), np.uint8)
        scene = cv2.resize(wall, coding.size, interpolation=cv2.INTER_CUBIC)
        place = width // max(len(shot.photos), 1)
        for number, photo in enumerate(shot.photos):
            pixels = cv2.imread(str(photo), cv2.IMREAD_COLOR_RGB)
            zoom = random.uniform(0.5, 0.95) * min(place / pixels.shape[1], height / len(pixels))
            pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            rows, columns = pixels.shape[:2]
            top, left = (height - rows) // 2, number * place + (place - columns) // 2
            scene[top : top + rows, left : left + columns] = pixels
        phase = random.uniform(0, 6, 3)
        for number in range(round(shot.seconds * coding.rate)):
            across, down, roll = np.sin(phase + np.array([0.9, 1.3, 0.7]) * number / coding.rate)
            view = cv2.getRotationMatrix2D((width / 2, height / 2), 4 * roll, 1.0)
            view[:, 2] += (0.03 * width * across, 0.03 * height * down)
            frame = cv2.warpAffine(scene, view, coding.size, borderMode=cv2.BORDER_REFLECT)
            yield cv2.add(frame, grain[random.integers(64) :][:height])


def repeated(source: Path, path: Path, times: int) -> Path:
    """A longer video of the same packets, which costs no encoding."""
    with av.open(str(path), "w") as container, av.open(str(source)) as first:
        stream = container.add_stream_from_template(first.streams.video[0])
        length = first.streams.video[0].duration
        for turn in range(times):
            with av.open(str(source)) as again:
                for packet in again.demux(video=0):
                    if packet.size:
                        packet.pts += turn * length
                        packet.dts += turn * length
                        packet.stream = stream
                        container.mux(packet)
    return path
