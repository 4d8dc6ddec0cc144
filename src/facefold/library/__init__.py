"""`Library`, and scoring on labelled photos."""

from facefold.library.library import Library

__all__ = ["Library"]
