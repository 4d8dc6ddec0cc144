"""Turning records and errors into replies, in which whatever a user wrote stays text."""

import json
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from facefold.records import Person
from facefold.wording import clock, count, name_or_number, within_file

FAULT = "this is a fault in facefold. Its terminal has the details"


def called(person: Person) -> str:
    return name_or_number(person.name, person.id, title=True)


def sentence(message: str) -> str:
    """An error's message is written to follow "error: "."""
    return message[:1].upper() + message[1:].removesuffix(".") + "."


def _with_commands(message: str) -> Markup:
    return Markup(re.sub("`(facefold [a-z ]+)`", r"<code>\1</code>", str(escape(message))))


_TEMPLATES = Environment(
    loader=PackageLoader("facefold.web"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(name_or_number=name_or_number, within_file=within_file)
_TEMPLATES.filters.update(
    clock=clock, counted=count, called=called, sentence=sentence, with_commands=_with_commands
)


def html(template: str, status: int = 200, /, **values: object) -> Response:
    text = _TEMPLATES.get_template(template).render(values)
    # A file's name need not be valid text.
    return HTMLResponse(text.encode(errors="replace"), status)


def problem(request: Request, status: int, message: str) -> Response:
    """JSON for the page's own script, and a page for a browser."""
    if "text/html" in request.headers.get("accept", ""):
        return html("problem.html", status, message=sentence(message), status=status)
    return Response(json.dumps({"error": sentence(message)}), status, media_type="application/json")
