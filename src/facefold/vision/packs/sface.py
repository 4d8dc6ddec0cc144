"""The default pack: YuNet and SFace, as OpenCV publishes them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facefold.errors import HubError
from facefold.records import Notify
from facefold.vision.cache import cache_folder, filling, is_intact
from facefold.vision.packs.pack import Description, Pack, Preprocessing, fingerprint

NAME = "sface"
MATCH_DISTANCE = 0.637


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    sha256: str


DETECTOR = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
EMBEDDER = HubFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
)

# As in OpenCV's FaceRecognizerSF::feature: RGB from 0 to 255, which the network itself scales.
PREPROCESSING = Preprocessing("arcface", 112, "rgb", (0.0, 0.0, 0.0), (1.0, 1.0, 1.0))


def describe(folder: Path) -> Description | None:
    """The pack in a folder to which someone has brought the two files themselves."""
    if not all((folder / file.name).is_file() for file in (DETECTOR, EMBEDDER)):
        return None
    return Description("yunet", (DETECTOR.name,), EMBEDDER.name, PREPROCESSING, MATCH_DISTANCE)


def is_ready() -> bool:
    return not _lacking()


def get(notify: Notify) -> Pack:
    """The pack from the cache, after downloading whatever is absent or damaged there."""
    if _lacking():
        with filling(cache_folder() / NAME, notify):
            for file in _lacking():
                _fetch(file, notify)
    return Pack(
        NAME,
        fingerprint([DETECTOR.sha256, EMBEDDER.sha256], PREPROCESSING),
        MATCH_DISTANCE,
        "yunet",
        (_path(DETECTOR),),
        _path(EMBEDDER),
        PREPROCESSING,
    )


def _fetch(file: HubFile, notify: Notify) -> None:
    from facefold.vision.packs.download import download

    path = _path(file)
    damaged = path.exists()
    why = "again, as the cached copy is damaged" if damaged else "once"
    announce = partial(notify, f"Downloading {file.name} ({why}) to {path.parent}")
    try:
        download(file.repository, file.sha256, path, announce)
    except HubError as error:
        if damaged:
            raise HubError(f"{path} is damaged, and facefold {error}") from error
        raise


def _lacking() -> list[HubFile]:
    return [file for file in (DETECTOR, EMBEDDER) if not is_intact(_path(file), file.sha256)]


def _path(file: HubFile) -> Path:
    return cache_folder() / NAME / file.name
