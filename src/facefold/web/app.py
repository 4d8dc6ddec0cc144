"""The routes put together, and the one place where errors become replies."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from facefold.errors import CatalogError, FacefoldError, InputError, NotFoundError, PhotoError
from facefold.library import Library
from facefold.web import actions, images, pages
from facefold.web.guard import MAX_REQUEST_BYTES, TOO_LARGE
from facefold.web.jobs import Jobs
from facefold.web.render import FAULT, problem

_STATUS = (
    (NotFoundError, 404),
    (PhotoError, 404),
    (InputError, 400),
    (CatalogError, 503),
    (FacefoldError, 409),
)
_SAID_PLAINLY = {
    404: "there is no such page",
    405: "that address takes another method",
    413: TOO_LARGE,
}


def create_app(library: Library, jobs: Jobs) -> FastAPI:
    """Unguarded: serve it only inside a `Guard`."""
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        # For bodies that do not state their length. The guard refuses the others unread.
        max_body_size=MAX_REQUEST_BYTES,
        # Nothing leaves the machine, whatever OpenTelemetry settings the environment holds.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.library, app.state.jobs = library, jobs
    for module in (images, pages, actions):
        app.include_router(module.router)
    for kind in (FacefoldError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, FacefoldError):
        status = next(status for kind, status in _STATUS if isinstance(error, kind))
        return problem(request, status, str(error))
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next((part for part in first["loc"][1:] if isinstance(part, str)), "request")
        return problem(request, 400, f"the {field} is not valid: {first['msg']}")
    if isinstance(error, HTTPException):
        status = error.status_code
        return problem(request, status, _SAID_PLAINLY.get(status, error.detail))
    return problem(request, 500, FAULT)
