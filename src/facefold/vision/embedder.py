"""Any ONNX network that turns a square crop into a descriptor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.align import Alignment
from facefold.vision.networks import Floats, Image
from facefold.vision.runtime import is_fixed, open_session, resolve_device, run

# A CPU is fastest while one crop's activations stay in its cache; a GPU wants many at once.
_BATCH = {"cpu": 1, "cuda": 64}


class OnnxEmbedder:
    """Feeds a network (crop - mean) / std, as (n, 3, size, size) in the order of `channels`.

    `mean` and `std` are in 0..255 units, in that same order. With `mirror`, a descriptor is the
    mean of those of the crop and of its mirror image.
    """

    def __init__(
        self,
        model: Path | bytes,
        *,
        size: int,
        align: Alignment,
        channels: Literal["rgb", "bgr"] = "rgb",
        mean: Sequence[float] = (0, 0, 0),
        std: Sequence[float] = (1, 1, 1),
        mirror: bool = False,
        device: Device = "cpu",
        threads: int = 1,
    ) -> None:
        self.size = size
        self.mirrors = mirror
        self._align = align
        self._channels = slice(None, None, 1 if channels == "rgb" else -1)
        self._mean = np.array(mean, np.float32).reshape(-1, 1, 1)
        self._std = np.array(std, np.float32).reshape(-1, 1, 1)
        self._session = open_session(model, device=device, threads=threads)
        shape = self._session.get_inputs()[0].shape
        _check_shape(shape, size)
        self._fixed_batch = shape[0] if is_fixed(shape[0]) else 0
        self._batch = self._fixed_batch or _BATCH[resolve_device(device)]

    def transform(self, box: Floats, landmarks: Floats) -> Floats:
        return self._align(box, landmarks)

    def embed(self, crops: Sequence[Image]) -> Floats:
        descriptors = self._embed_all(crops)
        if self.mirrors:
            return (descriptors + self._embed_all([crop[:, ::-1] for crop in crops])) / 2
        return descriptors

    def _embed_all(self, crops: Sequence[Image]) -> Floats:
        batches = (crops[at : at + self._batch] for at in range(0, len(crops), self._batch))
        descriptors = [self._embed_batch(batch) for batch in batches]
        return np.concatenate(descriptors) if descriptors else np.zeros((0, 0), np.float32)

    def _embed_batch(self, crops: Sequence[Image]) -> Floats:
        filled = [*crops, *[crops[0]] * (self._fixed_batch - len(crops))]
        planes = np.stack(filled).transpose(0, 3, 1, 2)[:, self._channels]
        tensor = planes.astype(np.float32, order="C")
        tensor -= self._mean
        tensor /= self._std
        descriptors = run(self._session, tensor)[0].reshape(len(filled), -1)
        return descriptors[: len(crops)].astype(np.float32)


def _check_shape(shape: Sequence[int | str | None], size: int) -> None:
    wanted = (3, size, size)
    if len(shape) != 4 or any(
        is_fixed(length) and length != expected
        for length, expected in zip(shape[1:], wanted, strict=True)
    ):
        raise ModelError(f"the embedder takes input of shape {shape}, not (n, 3, {size}, {size})")
