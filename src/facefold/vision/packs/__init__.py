"""Finding a pack by its name or its folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from facefold.errors import HubError, ModelError
from facefold.records import Notify, quiet
from facefold.vision.packs import dlib, folder, sface
from facefold.vision.packs.pack import Pack

__all__ = ["Pack", "PackListing", "available_packs", "find_pack"]


@dataclass(frozen=True)
class PackListing:
    """A pack that has a name."""

    name: str
    description: str
    licence: str
    ready: bool
    """Whether it can be used with no download or installation."""


def available_packs() -> list[PackListing]:
    return [
        PackListing(
            sface.NAME,
            "YuNet and SFace: the default, downloaded once",
            "MIT, Apache-2.0",
            sface.is_ready(),
        ),
        PackListing(
            dlib.NAME,
            "MTCNN and dlib's ResNet-29: less accurate, needs no hub",
            "MIT, public domain",
            dlib.is_ready(),
        ),
    ]


def find_pack(name_or_folder: str | os.PathLike[str] | None, notify: Notify = quiet) -> Pack:
    """The pack with this name or in this folder, its files checked and ready to load.

    None is the default pack or, when the hub cannot deliver that, `dlib` if its weights are here.
    A folder called like a pack is meant when written as a path, such as `./dlib`.
    """
    name = name_or_folder.lower() if isinstance(name_or_folder, str) else None
    if name_or_folder is None or name == sface.NAME:
        return _default(notify, may_fall_back=name_or_folder is None)
    if name == dlib.NAME:
        return dlib.get(notify)
    return folder.get(_typed_folder(os.fspath(name_or_folder)))


def _default(notify: Notify, *, may_fall_back: bool) -> Pack:
    try:
        return sface.get(notify)
    except HubError as error:
        if not (may_fall_back and dlib.is_ready()):
            raise HubError(
                f'{error}. Try again when the hub can be reached, or use `model="FOLDER"`'
            ) from error
        notify(
            f"Using the less accurate dlib pack: {error}. Upgrade later: facefold models use sface"
        )
        return dlib.get(notify)


def _typed_folder(typed: str) -> Path:
    # The os.path functions answer for any text, where pathlib's raise on some.
    path = Path(os.path.expanduser(typed))  # noqa: PTH111
    if path.name == folder.PACK_TOML:
        path = path.parent
    if not (typed and os.path.isdir(path)):  # noqa: PTH112
        raise ModelError(
            f"no pack is called {typed!r}, and there is no such folder: "
            f"give {sface.NAME}, {dlib.NAME} or the folder of a pack"
        )
    return path.resolve()
