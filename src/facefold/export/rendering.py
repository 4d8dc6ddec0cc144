"""How an exported file differs from its original: its name, its content and what goes with it."""

import json
import mmap
import os
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from facefold.errors import InputError, PhotoError
from facefold.files import reason_for
from facefold.photos.formats import SIGNATURE_BYTES, VIDEO_SUFFIXES, format_of
from facefold.photos.reading import open_regular, read_bytes
from facefold.photos.sidecars import SIDECAR_SUFFIXES, suffix_of
from facefold.records import Box, Region

PRIVATE = "private"
"""The recipe of a file that is its original, less captions."""

Content = bytearray | mmap.mmap

_AT_ONCE = min(os.cpu_count() or 1, 4)
_JPEG_SUFFIXES = ("jpg", "jpeg")
_LARGE_FILE = 64 * 2**20
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GAPS = re.compile(r"([ _,&+.-])[ _,&+.-]+")


class Tags(NamedTuple):
    size: tuple[int, int]
    regions: list[Region]

    def as_word(self) -> str:
        """For a recipe, which so changes whenever a name does."""
        regions = sorted((*region.box, region.name) for region in self.regions)
        return quote(json.dumps([self.size, regions], separators=(",", ":")), safe="[],")

    @classmethod
    def of(cls, word: str) -> "Tags":
        (width, height), regions = json.loads(unquote(word))
        return cls((width, height), [Region(Box(*box), name) for *box, name in regions])


@dataclass(frozen=True)
class Rendering:
    """The default changes nothing."""

    jpeg: bool = False
    max_size: int | None = None
    """Pixels on the longer side. It implies `jpeg`."""
    dates: Mapping[str, str] = field(default_factory=dict)
    """What to put first in the name of each photo, by its hash."""
    private: bool = False
    """For handing over: no sidecars, no captions, and none of `names` in a file's name."""
    names: tuple[str, ...] = ()
    own: str = ""
    """The names that may stay wherever a file goes."""
    tags: Mapping[str, Tags] | None = None
    """What to put inside the copies of JPEGs, by the original's path."""

    def __post_init__(self) -> None:
        if self.max_size is not None and self.max_size < 1:
            raise InputError("`max_size=...` is a number of pixels, 1 or more")

    @property
    def converts(self) -> bool:
        return self.jpeg or self.max_size is not None

    def recipe(self, path: str) -> str:
        """What is done to the content, in words that `rendered` follows. Empty for a plain copy."""
        suffix = suffix_of(path)
        steps = [PRIVATE] if self.private else []
        is_as_wanted = suffix in _JPEG_SUFFIXES and self.max_size is None
        if self.converts and suffix not in VIDEO_SUFFIXES and not is_as_wanted:
            steps.append(f"jpeg:{self.max_size or ''}")
        if self.tags and path in self.tags and suffix in (*_JPEG_SUFFIXES, "jpe", "jfif"):
            steps.append(f"names:{self.tags[path].as_word()}")
        return " ".join(steps)

    def alias(self, photo: str, path: str, owner: str) -> str:
        """The file's name in `owner`'s folder or zip. Empty if it is the original's."""
        if not (self.private or self.converts or self.dates):
            return ""
        name = os.path.basename(path)
        stem, extension = os.path.splitext(name)
        if self.private:
            stem = self._others.taken_from(stem, f"{owner} {self.own}")
        if photo in self.dates:
            stem = f"{self.dates[photo]} {stem}"
        if self.converts and suffix_of(name) not in (*_JPEG_SUFFIXES, *VIDEO_SUFFIXES):
            extension = ".jpg"
        return "" if stem + extension == name else stem + extension

    def carries(self, pattern: str) -> bool:
        """Whether the sidecar with this pattern goes with its photo."""
        holds_words = suffix_of(pattern) in SIDECAR_SUFFIXES or suffix_of(pattern) == "json"
        return not self.converts and not (self.private and holds_words)

    def size(self, path: str, size: int) -> int:
        """A low estimate, so that nothing is refused that would fit."""
        if "jpeg:" not in self.recipe(path):
            return size
        return min(size // 10, (self.max_size or size) ** 2 // 20)

    @cached_property
    def _others(self) -> "_Names":
        return _Names(self.names)


def rendered(files: Iterable[tuple[str, str]]) -> Iterator[Content | PhotoError]:
    """The content that each path and recipe gives, or why it gives none. A few are made ahead."""
    ahead: deque[Future[Content | PhotoError]] = deque()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for path, recipe in files:
            ahead.append(pool.submit(_attempt, path, recipe))
            if len(ahead) > _AT_ONCE:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _attempt(path: str, recipe: str) -> Content | PhotoError:
    try:
        return _render(path, recipe)
    except OSError as error:
        return PhotoError(reason_for(error))
    except PhotoError as error:
        return error


def _render(path: str, recipe: str) -> Content:
    steps = dict(step.partition(":")[::2] for step in recipe.split())
    content: Content
    if "jpeg" in steps:
        from facefold.photos.converting import as_jpeg

        content = bytearray(as_jpeg(read_bytes(Path(path)), int(steps["jpeg"] or 0) or None))
    else:
        with open_regular(Path(path)) as (file, _):
            is_large = os.fstat(file.fileno()).st_size > _LARGE_FILE
            if is_large:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            else:
                content = bytearray(file.read())
    if PRIVATE in steps:
        from facefold.photos.captions import remove_captions

        remove_captions(content)
    if "names" in steps and format_of(bytes(content[:SIGNATURE_BYTES])) == "JPEG":
        from facefold.photos.embedding import with_names

        size, regions = Tags.of(steps["names"])
        content = with_names(bytes(content), regions, size)
    return content


class _Names:
    """People's names, as they turn up in the names of files."""

    def __init__(self, names: Iterable[str]) -> None:
        spelt = [_words(name) for name in names]
        self._words = {word for words in spelt for word in words if len(word) > 1}
        # "annameier", or a script without spaces.
        joined = {"".join(words) for words in spelt}
        self._joined = {name for name in joined if len(name) >= (6 if name.isascii() else 2)}

    def taken_from(self, stem: str, own: str) -> str:
        allowed = set(_words(own))

        def unless_a_name(found: re.Match[str]) -> str:
            parts = {*_words(found[0]), *_words(_CAMEL.sub(" ", found[0]))} - allowed
            whole = "".join(_words(found[0]))
            is_own = whole in "".join(_words(own))
            hidden = not is_own and any(name in whole for name in self._joined)
            return "" if hidden or parts & self._words else found[0]

        composed = unicodedata.normalize("NFC", stem)
        rest = _WORD.sub(unless_a_name, composed)
        return stem if rest == composed else _GAPS.sub(r"\1", rest).strip(" _,&+.-") or "photo"


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall("".join(each for each in letters if not unicodedata.combining(each)))
