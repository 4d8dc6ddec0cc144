"""`Library`: wiring and transactions. The logic is in the layers below."""

from facefold.library.deciding import Deciding
from facefold.library.exporting import Exporting
from facefold.library.scanning import Scanning

__all__ = ["Library"]


class Library(Scanning, Deciding, Exporting):
    """The faces in someone's photos, the people they belong to, and what the owner decided.

    One object may be used from many threads, and one folder by many processes.

        with Library("my-library") as library:
            library.scan("Pictures")
            library.group()
            library.name(library.people()[0].id, "Mum")
            library.export("By person")
    """
