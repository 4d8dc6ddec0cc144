"""A pack in a folder of the user's."""

from pathlib import Path

from facefold.errors import ModelError
from facefold.vision import insightface_folder, pack_toml, sface_pack
from facefold.vision.cache import checksum
from facefold.vision.recipe import Description, Pack, fingerprint

PACK_TOML = "pack.toml"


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
        described = sface_pack.describe(folder) or insightface_folder.describe(folder)
        if described is None:
            raise ModelError(
                f"{folder} is not a pack: it has no {PACK_TOML}, and is not a model folder "
                "of InsightFace or Immich, such as buffalo_l"
            )
        return described
    with path.open("rb") as file:
        data = file.read(pack_toml.MAX_BYTES + 1)
    try:
        return pack_toml.parse(data)
    except ModelError as error:
        raise ModelError(f"cannot use {path}: {error}") from error
