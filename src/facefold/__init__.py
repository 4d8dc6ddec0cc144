"""Sort your own photos by who is in them, on your own machine."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facefold.library import Library

__all__ = ["Library"]


def __getattr__(name: str) -> object:
    # Lazy, so that `facefold --help` and `facefold.graph` do not pay for the photo product.
    if name == "Library":
        from facefold.library import Library

        return Library
    raise AttributeError(f"module 'facefold' has no attribute {name!r}")
