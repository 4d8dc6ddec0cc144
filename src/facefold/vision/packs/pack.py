"""A pack as plain values: which files, fed how. Networks load only on request."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from facefold.records import Device

if TYPE_CHECKING:
    from facefold.vision.align import Alignment
    from facefold.vision.networks import Detector, Embedder, Networks

DetectorKind = Literal["yunet", "scrfd", "mtcnn"]
Points = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Preprocessing:
    """How a face becomes an embedder's input. The fields are those of `pack.toml`."""

    align: Literal["arcface", "box"] | Points
    size: int
    channels: Literal["rgb", "bgr"]
    mean: tuple[float, ...]
    std: tuple[float, ...]
    margin: float = 0.0
    mirror: bool = False

    @classmethod
    def from_lists(cls, fields: Mapping[str, Any]) -> Preprocessing:
        """From the fields as TOML or JSON holds them, which know no tuples."""
        return cls(**{key: _frozen(value) for key, value in fields.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Description:
    """A pack, its files named relative to its folder."""

    detector_kind: DetectorKind
    detector_files: tuple[str, ...]
    embedder_file: str
    preprocessing: Preprocessing
    match_distance: float


@dataclass(frozen=True)
class Pack:
    """A detector, an embedder, and the distance that tells same from different."""

    name: str
    """What `find_pack` takes to find this pack again."""
    fingerprint: str
    """Equal for packs whose descriptors can be compared, wherever their files lie."""
    match_distance: float
    detector_kind: DetectorKind
    detector_files: tuple[Path, ...]
    embedder_file: Path
    preprocessing: Preprocessing

    def load(self, device: Device = "auto", threads: int = 1) -> Networks:
        from facefold.vision.networks import Networks

        detector, embedder = self._detector(device, threads), self._embedder(device, threads)
        return Networks(detector, embedder, self.match_distance)

    def _detector(self, device: Device, threads: int) -> Detector:
        from facefold.vision.detectors.mtcnn import Mtcnn
        from facefold.vision.detectors.scrfd import Scrfd
        from facefold.vision.detectors.yunet import YuNet

        if self.detector_kind == "mtcnn":
            return Mtcnn(*self.detector_files, device=device, threads=threads)
        if self.detector_kind == "scrfd":
            return Scrfd(*self.detector_files, device=device, threads=threads)
        return YuNet(*self.detector_files, device=device, threads=threads)

    def _embedder(self, device: Device, threads: int) -> Embedder:
        from facefold.vision.embedder import OnnxEmbedder
        from facefold.vision.onnx_edits import prepared

        steps = self.preprocessing
        return OnnxEmbedder(
            prepared(self.embedder_file, device),
            size=steps.size,
            align=_alignment(steps),
            channels=steps.channels,
            mean=steps.mean,
            std=steps.std,
            mirror=steps.mirror,
            device=device,
            threads=threads,
        )


def fingerprint(checksums: Iterable[str], preprocessing: Preprocessing) -> str:
    """One name for the weights' checksums and the way that they are fed."""
    described = json.dumps([list(checksums), asdict(preprocessing)], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def _alignment(steps: Preprocessing) -> Alignment:
    from facefold.vision import align

    if steps.align == "arcface":
        return align.arcface(steps.size)
    if steps.align == "box":
        return align.BoxCrop(steps.size, steps.margin)
    return align.Template(steps.align)
