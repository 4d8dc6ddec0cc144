"""Fetching one file from the Hugging Face hub: the only use of the network."""

import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from logging import ERROR
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hub
from huggingface_hub import constants, logging
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import tqdm

from facefold.errors import HubError
from facefold.vision.cache import is_intact

_ANSWER_SECONDS = 8
_MAX_BYTES = 256 * 2**20
# The library's own user agent lists the versions of what is installed.
_ANONYMOUS: dict[str, Any] = {"token": False, "headers": {"user-agent": "facefold"}}


def download(repository: str, sha256: str, target: Path, started: Callable[[], None]) -> None:
    """Put the whole, verified file of that name at `target`, or nothing.

    `started` runs once the hub agrees. The caller holds the lock of the target's folder.
    """
    incoming = target.with_name("incoming")
    try:
        with _discreet():
            _ask_for(hub.hf_hub_url(repository, target.name))
            started()
            hub.hf_hub_download(
                repository,
                target.name,
                local_dir=incoming,
                force_download=True,
                tqdm_class=_Limited,
                **_ANONYMOUS,
            )
        if not is_intact(incoming / target.name, sha256):
            raise HubError("what arrived has the wrong SHA-256")
        (incoming / target.name).replace(target)
    except Exception as error:  # The library's errors have no narrower common base.
        if isinstance(error, OSError) and error.errno:
            raise  # The disk's fault, not the hub's.
        where = constants.ENDPOINT.rpartition("@")[2]  # An endpoint can hold a password.
        raise HubError(f"cannot download {target.name} from {where} ({_cause(error)})") from error
    finally:
        shutil.rmtree(incoming, ignore_errors=True)


@contextmanager
def _discreet() -> Iterator[None]:
    """Switch off, for a while, what no argument does.

    Telemetry makes a request of its own. Xet is another client, which our headers and limits would
    not govern. The log prints whole addresses.
    """
    verbosity = logging.get_verbosity()
    before = constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET
    constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_XET = True
    logging.set_verbosity(ERROR)
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY, constants.HF_HUB_DISABLE_XET = before
        logging.set_verbosity(verbosity)


def _ask_for(url: str) -> None:
    """Raise within `_ANSWER_SECONDS` unless the hub offers the file.

    A socket's timeout does not cover looking up the name, and starts anew for each of the hub's
    many addresses. So the asking is left to a thread that can be abandoned.
    """
    if constants.is_offline_mode():
        raise HubError("HF_HUB_OFFLINE is set")
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS, **_ANONYMOUS))
        except Exception as error:  # Bad proxy or certificate settings raise all sorts.
            answer.set_exception(HubError(_cause(error)))

    threading.Thread(target=ask, daemon=True).start()
    answer.result(_ANSWER_SECONDS)


class _Limited(tqdm):
    """A progress bar that draws nothing, and ends an answer that would fill the disk."""

    def __init__(self, **_: object) -> None:
        super().__init__(disable=True)  # type: ignore[no-untyped-call]
        self._received = 0

    def update(self, n: int = 1) -> None:
        self._received += n
        if self._received > _MAX_BYTES:
            raise HubError(f"the answer is over the limit of {_MAX_BYTES:,} bytes")


def _cause(error: BaseException) -> str:
    if isinstance(error, ValueError) and error.__cause__:  # "Force download failed"
        error = error.__cause__
    if isinstance(error, httpx2.TimeoutException | TimeoutError):
        return "no answer in time"
    if isinstance(error, HfHubHTTPError):
        return f"HTTP {error.response.status_code} {error.response.reason_phrase}"
    return str(error)
