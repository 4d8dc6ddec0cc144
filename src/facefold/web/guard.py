"""Who may ask. Faces are biometric data, and any site or local user can reach a loopback port."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facefold.web.render import problem

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000
TOO_LARGE = f"a request has at most {MAX_REQUEST_BYTES:,} bytes"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOCKED = (
    "This page is private. Open the whole address that `facefold review` printed. "
    "It changes each time the command starts"
)


class Guard:
    """Wraps the whole application, so that no route and no error page can miss a check."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._base = f"http://{HOST}:{port}/?token="
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self._token, self._session = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._for_one_use: str | None = None
        # Browsers share cookies between ports, and two libraries may be open at once.
        self._cookie = f"facefold-{port}"
        self.address = self._base + self._token

    def address_for_one_use(self) -> str:
        """For a browser's command line, which other users of the machine can read."""
        self._for_one_use = secrets.token_urlsafe(24)
        return self._base + self._for_one_use

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        responder = self._intercept(Request(scope)) or self._app
        await responder(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        # Another host name means that a site has pointed its own name at this machine.
        if request.headers.get("host") not in self._hosts:
            return problem(request, 403, f"this page answers only at {HOST} and localhost")
        if _from_another_site(request):
            return problem(request, 403, "that request did not come from the review page")
        if request.method == "GET" and self._redeem(request.query_params.get("token")):
            return self._welcome()
        # The refusal itself needs the style sheet, and assets hold nothing of the library.
        public = request.scope["path"].startswith("/static/")
        if not (public or _equal(request.cookies.get(self._cookie), self._session)):
            return problem(request, 403, _LOCKED)
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return problem(request, 413, TOO_LARGE)
        return None

    def _redeem(self, token: str | None) -> bool:
        if _equal(token, self._for_one_use):
            self._for_one_use = None
            return True
        return _equal(token, self._token)

    def _welcome(self) -> Response:
        """Swap the token for a cookie, which takes it out of the address bar."""
        response = RedirectResponse("/", 303)
        response.set_cookie(self._cookie, self._session, httponly=True, samesite="strict")
        return response


def _from_another_site(request: Request) -> bool:
    """SameSite is not enough: to a browser, another port of this machine is the same site."""
    headers = request.headers
    if "origin" in headers or request.method not in ("GET", "HEAD"):
        return headers.get("origin") != f"http://{headers['host']}"
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and headers.get("sec-fetch-dest") != "document"


def _equal(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))
