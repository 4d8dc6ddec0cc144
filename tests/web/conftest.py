import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from facefold import Library
from facefold.web import ReviewServer

QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_SECONDS = 100


class Visitor(httpx.Client):
    """Asks as the page's own script does, once it has entered."""

    def __init__(self, server):
        self.server = server
        self.origin = server.address.partition("/?")[0]
        # Loading certificates is slow, and plain HTTP needs none.
        super().__init__(
            base_url=self.origin, trust_env=False, verify=False, timeout=PATIENCE_SECONDS
        )

    def enter(self):
        return self.get(self.server.address)

    def do(self, action, **values):
        return self.post(f"/do/{action}", json=values, headers={"Origin": self.origin})

    def done(self, action, **values):
        reply = self.do(action, **values)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def read(self, address):
        reply = self.get(address)
        assert reply.status_code == 200, reply.text
        return reply.text


@contextmanager
def _served(library):
    server = ReviewServer(library)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with Visitor(server) as visitor:
            yield visitor
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def blank(tmp_path):
    """An empty library."""
    with Library(tmp_path / "blank") as library:
        yield library


@pytest.fixture
def serve():
    """Starts a server, for a visitor. Ask for it after its library, which must outlast it."""
    with ExitStack() as stack:
        yield lambda library: stack.enter_context(_served(library))


@pytest.fixture
def stranger(library, serve):
    return serve(library)


@pytest.fixture
def owner(stranger):
    stranger.enter()
    return stranger


# Not for the session: Playwright keeps an event loop running, which other tests would meet.
@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the policy, or a request to anywhere else."""
    faults = []
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda one: "//127.0.0.1:" in one.url or faults.append(one.url))
        yield page
    assert not faults
