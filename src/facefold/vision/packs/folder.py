"""A pack in a folder of the user's: with a `pack.toml`, or in a layout that needs none."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from facefold.errors import ModelError
from facefold.vision.cache import checksum, remembered
from facefold.vision.onnx_edits import read_network
from facefold.vision.packs import sface
from facefold.vision.packs.pack import Description, Pack, Preprocessing, fingerprint

PACK_TOML = "pack.toml"
MAX_PACK_TOML_BYTES = 8192
# Raise this when the meaning of a pack.toml changes, so that cached readings are left unused.
_RULES = b"pack.toml 1\n"

# An estimate, not measured on these weights: it is where a MobileFaceNet that takes the same crop
# separates LFW's faces best.
_ARCFACE_MATCH_DISTANCE = 0.72

_IMMICH = ("detection/model.onnx", "recognition/model.onnx")
_DETECTORS = ("det_", "scrfd")
_EMBEDDERS = ("w600k", "glint")
# Dense landmarks, sex and age, face swapping: these files are never opened.
_UNUSED = ("1k3d68", "2d106det", "genderage", "inswapper")
_FIRST_LAYERS = 8


def get(folder: Path) -> Pack:
    try:
        described = _describe(folder)
        files = [folder / name for name in (*described.detector_files, described.embedder_file)]
        for file in files:
            if not file.is_file():
                raise ModelError(f"{folder / PACK_TOML} names {file}, and there is no such file")
        checksums = [checksum(file) for file in files]
    except OSError as error:
        raise ModelError(f"cannot read {error.filename or folder}: {error.strerror}") from error
    return Pack(
        str(folder),
        fingerprint(checksums, described.preprocessing),
        described.match_distance,
        described.detector_kind,
        tuple(files[:-1]),
        files[-1],
        described.preprocessing,
    )


def _describe(folder: Path) -> Description:
    path = folder / PACK_TOML
    if not path.is_file():
        described = sface.describe(folder) or _describe_insightface(folder)
        if described is None:
            raise ModelError(
                f"{folder} is not a pack: it has no {PACK_TOML}, and is not a model folder "
                "of InsightFace or Immich, such as buffalo_l"
            )
        return described
    try:
        return _read_pack_toml(path)
    except ModelError as error:
        raise ModelError(f"cannot use {path}: {error}") from error


def _read_pack_toml(path: Path) -> Description:
    """Checked once for each content, since loading pydantic would be much of a rescan's time."""
    with path.open("rb") as file:
        data = file.read(MAX_PACK_TOML_BYTES + 1)
    if len(data) > MAX_PACK_TOML_BYTES:
        raise ModelError(f"it is larger than {MAX_PACK_TOML_BYTES:,} bytes")

    def check() -> bytes:
        from facefold.vision.packs.pack_toml import parse

        return json.dumps(list(asdict(parse(data)).values())).encode()

    kind, detectors, embedder, steps, distance = json.loads(remembered(_RULES + data, check))
    return Description(kind, tuple(detectors), embedder, Preprocessing.from_lists(steps), distance)


def _describe_insightface(folder: Path) -> Description | None:
    """SCRFD and ArcFace as InsightFace or Immich leave them, or None for any other layout."""
    _refuse_manifest(folder)
    files = _immich_files(folder) or _insightface_files(folder)
    if files is None:
        return None
    detector, embedder = files
    steps = _preprocessing(folder / embedder)
    return Description("scrfd", (detector,), embedder, steps, _ARCFACE_MATCH_DISTANCE)


def _immich_files(folder: Path) -> tuple[str, str] | None:
    absent = [name for name in _IMMICH if not (folder / name).is_file()]
    if len(absent) == 1:
        raise ModelError(f"{folder} looks like a folder of Immich's, but lacks {absent[0]}")
    return None if absent else _IMMICH


def _insightface_files(folder: Path) -> tuple[str, str] | None:
    # antelopev2.zip unpacks into a second folder of the same name.
    inner = folder / folder.name if (folder / folder.name).is_dir() else folder
    networks = [
        path
        for path in sorted(inner.iterdir())
        if path.suffix.lower() == ".onnx" and not _starts(path, (".", *_UNUSED)) and path.is_file()
    ]
    detectors = [path for path in networks if _starts(path, _DETECTORS)]
    if not detectors:
        return None
    others = [path for path in networks if path not in detectors]
    embedders = [path for path in others if _starts(path, _EMBEDDERS)] or others
    return _only(detectors, "detector", folder), _only(embedders, "embedder", folder)


def _only(paths: Sequence[Path], part: str, folder: Path) -> str:
    if not paths:
        raise ModelError(f"{folder} has InsightFace's detector, but no {part} like w600k_r50.onnx")
    if len(paths) > 1:
        names = ", ".join(path.name for path in paths)
        raise ModelError(f"{folder} has more than one {part} ({names}): choose in a pack.toml")
    return str(paths[0].relative_to(folder))


def _starts(path: Path, prefixes: tuple[str, ...]) -> bool:
    return path.name.lower().startswith(prefixes)


def _refuse_manifest(folder: Path) -> None:
    """Such a manifest can change how both networks are fed, which file names would not show."""
    manifest = folder / "manifest.json"
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if manifest.is_file() and json.loads(manifest.read_bytes())["manifest_version"] == 2:
            raise ModelError(
                f"{folder} is an InsightFace package with a manifest, which facefold does not "
                "read: use buffalo_l or antelopev2, or describe it in a pack.toml"
            )


def _preprocessing(embedder: Path) -> Preprocessing:
    status = embedder.stat()
    key = ascii(("arcface input", embedder, status.st_size, status.st_mtime_ns)).encode()
    size, scales_itself = json.loads(remembered(key, lambda: _inspect(embedder)))
    mean, std = (0.0, 1.0) if scales_itself else (127.5, 127.5)
    return Preprocessing("arcface", size, "rgb", (mean,) * 3, (std,) * 3)


def _inspect(embedder: Path) -> bytes:
    """The crop's side, and whether the network starts by scaling pixels, as MXNet's exports do."""
    graph = read_network(embedder).graph
    weights = {tensor.name for tensor in graph.initializer}
    shapes = [value.type.tensor_type.shape for value in graph.input if value.name not in weights]
    sides = [dimension.dim_value for shape in shapes for dimension in shape.dim][1:]
    if sides[:1] != [3] or len(sides) != 3 or not 0 < sides[1] == sides[2]:
        raise ModelError(f"{embedder} is not an ArcFace network: it takes no square colour crop")
    first = {node.op_type for node in graph.node[:_FIRST_LAYERS]}
    return json.dumps([sides[1], {"Sub", "Mul"} <= first]).encode()
