"""Ctrl-C: stop promptly, and say how to carry on."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from facefold.cli.output import note

INTERRUPTED = 130
GRACE_SECONDS = 1.5
_STOPPED = "Stopped. What was finished is saved: run the same command again to carry on."


@contextmanager
def stopping_on_ctrl_c() -> Iterator[None]:
    """Python acts on a signal only between calls, and one call to a kernel can take a minute.

    So a thread ends the process if it has not wound up in time. Every file that facefold writes
    survives a kill.
    """

    def watch() -> None:
        while listener.recv(1) not in (bytes([signal.SIGINT]), b""):
            pass
        time.sleep(GRACE_SECONDS)
        note(_STOPPED)
        os._exit(INTERRUPTED)

    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.set_wakeup_fd(alarm.detach())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        note(_STOPPED)
        raise SystemExit(INTERRUPTED) from None
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            note(_STOPPED)
        raise
