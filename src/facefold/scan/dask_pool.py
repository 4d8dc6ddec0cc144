"""Examining files on a Dask cluster whose workers see them at the same paths."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facefold.errors import FacefoldError, ModelError
from facefold.photos.formats import MAX_VIDEO_HOURS, is_video
from facefold.records import Device, quiet
from facefold.scan.examine import Task, examine
from facefold.scan.pool import CRASHED, HUNG, PATIENCE, TASKS_PER_WORKER, Outcome
from facefold.vision.packs import Pack, find_pack

if TYPE_CHECKING:
    from facefold.vision.networks import Networks

CONNECT_SECONDS = 10


class DaskPool:
    """Workers return findings; only this side writes the catalog."""

    def __init__(self, pack: Pack, device: Device, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise FacefoldError(
                "`scheduler=...` needs Dask: install facefold's `dask` extra"
            ) from error

        self._dask: Any = distributed
        self._setup = (pack.name, pack.fingerprint, device)
        self._address = address
        self.waiting: Callable[[Mapping[Path, float]], None] = quiet
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FacefoldError(f"no Dask scheduler answers at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            self.close()
            raise FacefoldError(f"the Dask scheduler at {address} has no workers") from error
        self.depth = TASKS_PER_WORKER * max(1, sum(self._client.nthreads().values()))

    def submit(self, task: Task) -> Callable[[], Outcome]:
        # Dask takes tuples apart and rebuilds them, so the task travels inside a closure.
        setup = self._setup
        future = self._client.submit(lambda: [examine(task, _networks(*setup))], pure=False)
        # A cluster gives no sign of life from within a task, so a video may take its own length.
        patience = MAX_VIDEO_HOURS * 3600 if is_video(task.path.name) else PATIENCE
        return lambda: self._outcome(future, patience)

    def close(self) -> None:
        self._client.close(timeout=1)

    def _outcome(self, future: Any, patience: float) -> Outcome:
        try:
            outcome: Outcome = future.result(timeout=patience)[0]
        except self._dask.KilledWorker:
            return CRASHED
        except TimeoutError:
            if not self._client.nthreads():
                raise FacefoldError(f"the cluster at {self._address} has no workers left") from None
            future.cancel()
            return HUNG
        except (OSError, self._dask.CancelledError) as error:
            raise FacefoldError(
                f"lost the Dask scheduler at {self._address}; scan again to carry on"
            ) from error
        return outcome


@lru_cache(maxsize=1)
def _networks(name: str, fingerprint: str, device: Device) -> Networks:
    pack = find_pack(name)
    if pack.fingerprint != fingerprint:
        raise ModelError(f"a Dask worker has other files than this machine for the pack {name}")
    return pack.load(device)
