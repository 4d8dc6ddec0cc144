"""Reading `pack.toml`, the description of a folder pack."""

import math
import tomllib
from collections.abc import Sequence
from typing import Any, Literal, NoReturn, TypeGuard, TypeVar, get_args

from facefold.errors import ModelError
from facefold.vision.packs.pack import Description, DetectorKind, Points, Preprocessing

MAX_BYTES = 8192
_SIZES = range(16, 1025)
_LARGEST_NUMBER = 1e6
_Choice = TypeVar("_Choice", bound=str)


def parse(data: bytes) -> Description:
    """Check every key, so that a slip of the pen is an error and never a worse grouping."""
    if len(data) > MAX_BYTES:
        raise ModelError(f"it is larger than {MAX_BYTES:,} bytes")
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ModelError("it is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"it is not valid TOML: {error}") from error
    top = _Table("the file", document, ["detector", "embedder"])
    kind, detector_files = _detector(top)
    keys = [
        "file",
        "align",
        "margin",
        "size",
        "channels",
        "mean",
        "std",
        "mirror",
        "match_distance",
    ]
    embedder = top.table("embedder", keys)
    match_distance = embedder.get("match_distance")
    if not (_is_number(match_distance) and 0 < match_distance < 2):
        embedder.refuse("match_distance", "a cosine distance: a bare number above 0 and below 2")
    return Description(
        kind, detector_files, embedder.file(), _preprocessing(embedder), float(match_distance)
    )


class _Table:
    """A table with no unknown key, whose errors say where they are."""

    def __init__(self, name: str, values: dict[str, Any], keys: Sequence[str]) -> None:
        self.name = name
        self.values = values
        for key in values:
            if key not in keys:
                raise ModelError(f"{name} has an unknown key {key!r}; it takes {', '.join(keys)}")

    def get(self, key: str) -> Any:
        if key not in self.values:
            raise ModelError(f"{self.name} lacks {key!r}")
        return self.values[key]

    def refuse(self, key: str, wanted: str) -> NoReturn:
        try:
            found = repr(self.values[key])[:80]
        except (ValueError, RecursionError):
            found = "a value too large to show"
        raise ModelError(f"{key} in {self.name} must be {wanted}, not {found}")

    def table(self, key: str, keys: Sequence[str]) -> "_Table":
        if not isinstance(self.get(key), dict):
            self.refuse(key, f"a table under the heading [{key}]")
        return _Table(f"[{key}]", self.get(key), keys)

    def choice(self, key: str, choices: Sequence[_Choice], other: str = "") -> _Choice:
        value = self.get(key)
        matches = [
            choice for choice in choices if isinstance(value, str) and value.lower() == choice
        ]
        if not matches:
            self.refuse(key, " or ".join(f'"{choice}"' for choice in choices) + other)
        return matches[0]

    def file(self) -> str:
        name = self.get("file")
        if not _is_file_name(name):
            self.refuse("file", "a file name in quotes")
        return name

    def per_channel(self, key: str) -> tuple[float, ...]:
        value = self.get(key)
        values = [value] * 3 if _is_number(value) else value
        if not _are_numbers(values, 3):
            self.refuse(key, "one number, or three in the order of the channels")
        return tuple(map(float, values))


def _detector(top: _Table) -> tuple[DetectorKind, tuple[str, ...]]:
    kinds: tuple[DetectorKind, ...] = get_args(DetectorKind)
    kind = top.table("detector", ["kind", "file", "files"]).choice("kind", kinds)
    if kind != "mtcnn":
        return kind, (top.table("detector", ["kind", "file"]).file(),)
    detector = top.table("detector", ["kind", "files"])
    files = detector.get("files")
    if not (isinstance(files, list) and len(files) == 3 and all(map(_is_file_name, files))):
        detector.refuse("files", "the three file names of P-Net, R-Net and O-Net")
    return kind, tuple(files)


def _preprocessing(embedder: _Table) -> Preprocessing:
    size = embedder.get("size")
    if not (_is_number(size) and size in _SIZES):
        embedder.refuse("size", f"a whole number of pixels from {_SIZES[0]} to {_SIZES[-1]}")
    align = _align(embedder)
    margin = embedder.values.get("margin", 0)
    if not (_is_number(margin) and 0 <= margin < size):
        embedder.refuse("margin", "a number of pixels, from 0 up to the size")
    if margin and align != "box":
        raise ModelError('margin in [embedder] goes only with align = "box"')
    std = embedder.per_channel("std")
    if min(std) < 1:
        embedder.refuse("std", "1 or more, as pixels run from 0 to 255 (multiply 0.5 by 255)")
    mirror = embedder.values.get("mirror", False)
    if not isinstance(mirror, bool):
        embedder.refuse("mirror", "true or false")
    orders: tuple[Literal["rgb", "bgr"], ...] = ("rgb", "bgr")
    channels = embedder.choice("channels", orders)
    return Preprocessing(
        align, int(size), channels, embedder.per_channel("mean"), std, float(margin), mirror
    )


def _align(embedder: _Table) -> Literal["arcface", "box"] | Points:
    value = embedder.get("align")
    if isinstance(value, list) and len(value) == 5 and all(_are_numbers(xy, 2) for xy in value):
        points = tuple((float(x), float(y)) for x, y in value)
        if math.dist(points[0], points[1]) < 2:
            embedder.refuse("align", "in pixels of the crop, the two eyes first")
        return points
    names: tuple[Literal["arcface", "box"], ...] = ("arcface", "box")
    return embedder.choice("align", names, " or five [x, y] points")


def _is_number(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and abs(value) <= _LARGEST_NUMBER


def _are_numbers(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == count and all(map(_is_number, value))


def _is_file_name(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and value != "" and "\0" not in value
