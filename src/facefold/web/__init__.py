"""The review page: a local site on which a library's owner names and corrects its people."""

from facefold.web.server import ReviewServer

__all__ = ["ReviewServer"]
