"""Reading requests, and the shapes of the guest protocol's replies."""

import json
from collections.abc import Callable
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest

from deskgym.osworld.machine import Machine

Routes = dict[str, tuple[str, Callable[[Machine, Request], Response]]]
"""By path: the method, and what answers."""


class Refusal(Exception):
    """Ends a route with this reply."""

    def __init__(self, response: Response) -> None:
        self.response = response


def data(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, mimetype="application/json")


def text(message: str, status: int = 200) -> Response:
    """Labelled as HTML, as OSWorld's is, but no browser may treat it as a page of this origin."""
    headers = {"Content-Security-Policy": "sandbox"}
    return Response(message.encode(errors="replace"), status, headers, mimetype="text/html")


def attachment(content: bytes, kind: str) -> Response:
    return Response(content, headers={"Content-Disposition": "attachment"}, mimetype=kind)


def failure(message: str, status: int) -> Response:
    return data({"status": "error", "message": message}, status)


def error(message: str, status: int) -> Response:
    return data({"error": message}, status)


def body(request: Request) -> dict[str, Any]:
    try:
        fields = request.get_json()
    except RecursionError:
        fields = None
    if not isinstance(fields, dict):
        raise BadRequest("The body must be a JSON object.")
    return fields


def required(value: object, name: str, shape: Callable[[str, int], Response]) -> str:
    if not value or not isinstance(value, str) or "\0" in value:
        raise Refusal(shape(f"{name} is required, as text.", 400))
    return value


def seconds(fields: dict[str, Any], name: str, default: float) -> float:
    value = default if fields.get(name) is None else fields[name]
    if not isinstance(value, int | float) or not 0 <= value <= 86_400:
        raise Refusal(failure(f"{name} must be a number of seconds, at most a day.", 400))
    return value
