"""Fetching one file from the Hugging Face hub: the only use of the network.

`hf_hub_download` is avoided because it describes the machine in its user agent, and retries a
silent hub for a minute or more. The library's session still brings its endpoint, proxy and offline
settings, and this way sends no token.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from facefold.errors import HubError
from facefold.files import replacing

_ANSWER_SECONDS = 5
_MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    sha256: str


def download(file: HubFile, target: Path, started: Callable[[], None]) -> None:
    """Put the whole, verified file at `target`, or nothing. `started` runs once the hub agrees."""
    from huggingface_hub import constants, get_session, hf_hub_url
    from huggingface_hub.utils import httpx

    def failure(cause: str) -> HubError:
        return HubError(f"cannot download {file.name} from {constants.ENDPOINT} ({cause})")

    if constants.is_offline_mode():
        raise failure("HF_HUB_OFFLINE is set")
    url = hf_hub_url(file.repository, file.name)
    digest = hashlib.sha256()
    try:
        with get_session().stream("GET", url, timeout=_ANSWER_SECONDS) as response:
            if not response.is_success:
                raise failure(f"HTTP {response.status_code} {response.reason_phrase}")
            started()
            with replacing(target) as partial, partial.open("wb") as out:
                for chunk in response.iter_bytes():
                    digest.update(chunk)
                    out.write(chunk)
                    if out.tell() > _MAX_BYTES:
                        break
                if digest.hexdigest() != file.sha256:
                    raise failure("what arrived has the wrong SHA-256")
    except httpx.TimeoutException as error:
        raise failure(f"no answer for {_ANSWER_SECONDS} seconds") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise failure(str(error) or type(error).__name__) from error
