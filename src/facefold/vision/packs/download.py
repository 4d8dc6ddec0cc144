"""Fetching one file from the Hugging Face hub: the only use of the network.

`hf_hub_download` is avoided because it describes the machine in its user agent, and retries a
silent hub for a minute or more. The library's session still brings its endpoint, proxy and offline
settings, and this way sends no token.
"""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from facefold.errors import HubError
from facefold.files import replacing

if TYPE_CHECKING:
    from httpx2 import Response

_CONNECT_SECONDS = 3
_ANSWER_SECONDS = 8
_MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    sha256: str


def download(file: HubFile, target: Path, started: Callable[[], None]) -> None:
    """Put the whole, verified file at `target`, or nothing. `started` runs once the hub agrees."""
    import httpx2
    from huggingface_hub import constants, hf_hub_url

    try:
        if constants.is_offline_mode():
            raise HubError("HF_HUB_OFFLINE is set")
        with closing(_ask(hf_hub_url(file.repository, file.name))) as response:
            if not response.is_success:
                raise HubError(f"HTTP {response.status_code} {response.reason_phrase}")
            started()
            _save(response, target, file.sha256)
    except (HubError, httpx2.HTTPError, TimeoutError) as error:
        silent = isinstance(error, httpx2.TimeoutException | TimeoutError)
        cause = "no answer in time" if silent else error
        where = constants.ENDPOINT.rpartition("@")[2]  # An endpoint can hold a password.
        raise HubError(f"cannot download {file.name} from {where} ({cause})") from error


def _ask(url: str) -> Response:
    """The start of the answer, or an error within `_ANSWER_SECONDS`.

    A socket's timeout does not cover looking up the name, and starts anew for each of the hub's
    many addresses. So the asking is left to a thread that can be abandoned.
    """
    import httpx2
    from huggingface_hub import get_session

    answer: Future[Response] = Future()

    def send() -> None:
        try:
            session = get_session()
            timeout = httpx2.Timeout(_ANSWER_SECONDS, connect=_CONNECT_SECONDS)
            request = session.build_request("GET", url, timeout=timeout)
            answer.set_result(session.send(request, stream=True))
        except httpx2.HTTPError as error:
            answer.set_exception(error)
        except Exception as error:  # Bad proxy or certificate settings raise all sorts.
            answer.set_exception(HubError(error))

    threading.Thread(target=send, daemon=True).start()
    return answer.result(_ANSWER_SECONDS)


def _save(response: Response, target: Path, sha256: str) -> None:
    digest = hashlib.sha256()
    with replacing(target) as partial, partial.open("wb") as out:
        for chunk in response.iter_bytes():
            digest.update(chunk)
            out.write(chunk)
            if out.tell() > _MAX_BYTES:
                break
        if digest.hexdigest() != sha256:
            raise HubError("what arrived has the wrong SHA-256")
