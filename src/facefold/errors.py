"""The exception family. Every message names the cause, and the remedy where there is one.

A message names a setting as Python spells it, in backticks: `header=True`, `kind="edges"`, or
`columns=...` for any value. The command line shows its user the flag in that place.
"""

from collections.abc import Iterator
from contextlib import contextmanager


class FacefoldError(Exception):
    """Anything that a user can cause or mend."""


class InputError(FacefoldError, ValueError):
    """An argument, an array or a data file is not what the function takes."""


class NotFoundError(InputError):
    """No such person, face or photo in the library."""


class DecisionError(FacefoldError):
    """A decision contradicts an earlier one, or there is nothing for it to act on."""


class PhotoError(FacefoldError):
    """One photo or sidecar cannot be used. The message is the reason, without the path."""


class ModelError(FacefoldError):
    """A pack cannot be found, fetched, verified or run."""


class HubError(ModelError):
    """The model hub did not deliver a file."""


class CatalogError(FacefoldError):
    """The catalog or an export ledger is damaged, busy, out of space or too new."""


class ExportError(FacefoldError):
    """The output folder cannot be used."""


class UnpluggedError(ExportError):
    """An export that the library remembers, or its drive, is not there."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Plug it in, or start afresh in that place with `anew=True`")
        self.cause = cause


@contextmanager
def photo_as_input(path: object) -> Iterator[None]:
    """A photo that was asked for by name cannot be skipped, so its error names it."""
    try:
        yield
    except PhotoError as error:
        raise InputError(f"{path}: {error}") from error
