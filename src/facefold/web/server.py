"""The review page on a loopback port."""

import errno
import socket
import threading
import webbrowser

import uvicorn

from facefold.errors import InputError
from facefold.library import Library
from facefold.web.app import create_app
from facefold.web.guard import HOST, Guard
from facefold.web.jobs import Jobs


class ReviewServer:
    """Holds its port from the start, so `address` can be opened before `run` is called."""

    def __init__(self, library: Library, port: int = 0) -> None:
        """Port 0 takes any free one."""
        self._library = library
        self._socket = _listen(port)
        self._jobs = Jobs(library.folder)
        self._guard = Guard(create_app(library, self._jobs), self._socket.getsockname()[1])
        self.address = self._guard.address
        """With the token that lets a browser in."""
        config = uvicorn.Config(
            self._guard,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        self._server = uvicorn.Server(config)

    def open_browser(self) -> None:
        # A browser that runs in the terminal does not return until it is closed.
        address = self._guard.address_for_one_use()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    def run(self) -> None:
        """Serve until `stop`, or until Ctrl-C raises KeyboardInterrupt."""
        try:
            with self._socket:
                # Pages keep this order, so that nobody jumps about while being named.
                self._library.people()
                # The last review may have ended by the closing of its terminal.
                self._library.keep_spare()
                self._server.run([self._socket])
        finally:
            self._jobs.stop()
            self._library.keep_spare()

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(
            f"port {port} {problem}. Choose another, or none for a free one"
        ) from error
    # Otherwise each small reply waits 40 ms for an acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
