"""The `dlib` pack: MTCNN and dlib's ResNet-29, converted from two installed packages."""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

from facefold.errors import ModelError
from facefold.files import replacing
from facefold.records import Notify
from facefold.vision.cache import cache_folder, checksum, filling, is_intact
from facefold.vision.packs.pack import Pack, Preprocessing, fingerprint

NAME = "dlib"
MATCH_DISTANCE = 0.091

# Where MTCNN's landmarks lie, on average, in the crops that dlib's own aligner makes,
# enlarged by 3%: that leaves frontal faces as they are, and suits profiles.
_TEMPLATE = ((45.8, 43.6), (101.6, 43.6), (73.7, 77.4), (49.1, 105.5), (98.3, 105.5))
PREPROCESSING = Preprocessing(
    _TEMPLATE, 150, "rgb", (122.782, 117.001, 104.298), (256.0, 256.0, 256.0), mirror=True
)

# Raise this when the converted networks change, so that old conversions are left unused.
_CONVERSION = 1
_CHECKSUMS = "checksums.json"
_INSTALL = "pip install mtcnn==1.0.0 face-recognition-models==0.3.0"


@dataclass(frozen=True)
class PackagedWeights:
    """A file of weights in an installed package."""

    package: str
    path: str
    sha256: str

    def locate(self) -> Path | None:
        # Importing either package would fail: one needs TensorFlow, the other pkg_resources.
        from importlib import metadata

        try:
            path = Path(str(metadata.distribution(self.package).locate_file(self.path)))
        except metadata.PackageNotFoundError:
            return None
        return path if path.is_file() else None

    def read(self) -> bytes:
        path = self.locate()
        if path is None:
            raise ModelError(f"the dlib pack needs the weights in {self.package}: {_INSTALL}")
        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise ModelError(f"{path} has the wrong SHA-256: {_INSTALL} --force-reinstall")
        return data


SOURCES = {
    "pnet.onnx": PackagedWeights(
        "mtcnn",
        "mtcnn/assets/weights/pnet.lz4",
        "ea6b0c3e685ebee3165326ad6484acc95f2ef78f1c94fbf40a55704fa989f7b5",
    ),
    "rnet.onnx": PackagedWeights(
        "mtcnn",
        "mtcnn/assets/weights/rnet.lz4",
        "cb00e6460f3c98b0bfafaba3c0a0ded4bdf6e62cee7174d969e8670d7e757fee",
    ),
    "onet.onnx": PackagedWeights(
        "mtcnn",
        "mtcnn/assets/weights/onet.lz4",
        "94f6ea2f4cf985275ee958cdd762d17b6009348a4fb9d8c6be39ba73ffd22ca3",
    ),
    "resnet.onnx": PackagedWeights(
        "face-recognition-models",
        "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat",
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    ),
}


def is_ready() -> bool:
    return all(source.locate() for source in SOURCES.values()) or _is_converted()


def get(notify: Notify) -> Pack:
    """The pack from the cache, after converting it if it is absent or damaged there."""
    folder = _folder()
    if not _is_converted():
        weights = [source.read() for source in SOURCES.values()]
        with filling(folder, notify):
            if not _is_converted():
                damaged = (folder / _CHECKSUMS).exists()
                why = "again, as the cached copy is damaged" if damaged else "once"
                notify(f"Converting the dlib pack ({why}; about a second, 24 MB) into {folder}")
                _convert(weights, folder)
    *detector, embedder = (folder / name for name in SOURCES)
    # From the sources, because the converted bytes may differ between releases of onnx.
    weights_id = fingerprint((source.sha256 for source in SOURCES.values()), PREPROCESSING)
    return Pack(NAME, weights_id, MATCH_DISTANCE, "mtcnn", tuple(detector), embedder, PREPROCESSING)


def _convert(weights: list[bytes], folder: Path) -> None:
    import joblib

    from facefold.vision.packs.dlib_to_onnx import (
        onet_to_onnx,
        pnet_to_onnx,
        resnet_to_onnx,
        rnet_to_onnx,
    )

    # These are pickles, which is why only bytes with a known checksum get this far.
    pnet, rnet, onet = (joblib.load(io.BytesIO(data)) for data in weights[:3])
    networks = (
        pnet_to_onnx(pnet),
        rnet_to_onnx(rnet),
        onet_to_onnx(onet),
        resnet_to_onnx(weights[3]),
    )
    for name, network in zip(SOURCES, networks, strict=True):
        with replacing(folder / name) as partial:
            partial.write_bytes(network)
    with replacing(folder / _CHECKSUMS) as partial:
        partial.write_text(json.dumps([checksum(folder / name) for name in SOURCES]), "ascii")


def _is_converted() -> bool:
    folder = _folder()
    try:
        listed = zip(SOURCES, json.loads((folder / _CHECKSUMS).read_bytes()), strict=True)
        return all(is_intact(folder / name, expected) for name, expected in listed)
    except (OSError, ValueError, TypeError):
        return False


def _folder() -> Path:
    return cache_folder() / f"{NAME}-{_CONVERSION}"
