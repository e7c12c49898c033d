"""Who may use the viewer. Every request needs the token, or a cookie that was given for it.

A browser cannot add a header to a link or a picture, so it reads with a cookie. But it sends a cookie to every port
of a host, and another user may listen on one. The cookie is therefore set for a random path, below which the browser
gets all its pages. Writing and controlling always need the token itself.
"""

import hmac
import re
import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import Forbidden

from deskgym.viewer.site import site

_COOKIE = "deskgym"
_COOKIE_PATH = re.compile(r"/~[0-9a-f]+(?=/)")
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)  # A tunnel may change the port.
_NEEDS_TOKEN = "That needs the token: open the address that deskgym printed when it started."


def _matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _refuse_other_sites() -> None:
    host, headers = request.headers.get("Host", ""), request.headers
    if not _LOOPBACK.fullmatch(host):
        raise Forbidden("The viewer answers only as 127.0.0.1 or localhost.")
    foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if headers.get("Origin", f"http://{host}") != f"http://{host}" or (
        foreign and headers.get("Sec-Fetch-Dest") != "document"  # A link from elsewhere may be followed.
    ):
        raise Forbidden("Other sites may not use the viewer.")


def _entrance() -> Response:
    """The only page that needs no token. It says nothing of the runs, and its script trades a token for the cookie."""
    nonce = secrets.token_hex(16)
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; connect-src 'self'; img-src data:; frame-ancestors 'none'"
    )
    page = render_template("entrance.html", nonce=nonce, message=_NEEDS_TOKEN)
    return Response(page, 403, {"Content-Security-Policy": policy, "Cache-Control": "no-store"})


def _guard() -> Response | None:
    _refuse_other_sites()
    token = request.args.get("control") or request.headers.get("Authorization", "").removeprefix("Bearer ")
    if _matches(token, site().token):
        return None
    if request.method not in ("GET", "HEAD") or "control" in request.args:
        raise Forbidden(_NEEDS_TOKEN)
    return None if any(_matches(each, site().cookie) for each in request.cookies.getlist(_COOKIE)) else _entrance()


def _admit() -> Response:
    """Set the cookie, and answer with its path."""
    response = Response(site().cookie_path, mimetype="text/plain")
    response.set_cookie(_COOKIE, site().cookie, path=site().cookie_path, httponly=True, samesite="Lax")
    return response


def protect(app: Flask) -> None:
    """Guard all routes, and serve them below a cookie's path too. An earlier viewer's path leads to the entrance."""
    serve = app.wsgi_app

    def below_cookie_path(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if found := _COOKIE_PATH.match(path := environ["PATH_INFO"]):
            environ |= {"SCRIPT_NAME": found[0], "PATH_INFO": path[found.end() :]}
        return serve(environ, start_response)

    app.wsgi_app = below_cookie_path  # type: ignore[method-assign]
    app.before_request(_guard)
    app.add_url_rule("/admission", view_func=_admit, methods=["POST"])
