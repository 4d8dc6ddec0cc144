"""The boxes that MP4, MOV and JPEG XL files are made of."""

from collections.abc import Iterator
from typing import IO

_MAX_BOXES = 10_000


def boxes(file: IO[bytes], start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The type of each box between two offsets, and where its content starts and ends."""
    for _ in range(_MAX_BOXES):
        file.seek(start)
        head = file.read(16)
        size, skip = int.from_bytes(head[:4]), 8
        if size == 1:
            size, skip = int.from_bytes(head[8:]), 16
        size = size or end - start
        if len(head) < skip or size < skip or start + skip > end:
            return
        yield head[4:8], start + skip, min(start + size, end)
        start += size
