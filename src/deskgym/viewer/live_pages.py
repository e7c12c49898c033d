"""Running desktops, and the page of `play`."""

import socket
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from flask import Blueprint, Response, redirect, render_template, request, send_from_directory, url_for
from flask_sock import Sock
from simple_websocket import ConnectionClosed, Server
from werkzeug import Response as Reply
from werkzeug.exceptions import NotFound

from deskgym.container.ids import host_ids
from deskgym.core.errors import HostError
from deskgym.core.places import cache_folder
from deskgym.image.recipe import COPIES, NOVNC
from deskgym.image.store import Store
from deskgym.viewer.site import site
from deskgym.viewer.sitting import Sitting

pages = Blueprint("live", __name__)


@cache
def _novnc() -> Path:
    """Debian's package: in the image as it was built, which no desktop can change, or else on this machine."""
    image = Store(host_ids()).find() if sys.platform == "linux" else None
    for root in (*(image.layers if image else ()), Path("/"), cache_folder() / COPIES):
        if (root / NOVNC / "core").is_dir():
            return root / NOVNC
    raise HostError("The live view needs noVNC: run `deskgym image build`, or install the package novnc.")


@pages.get("/novnc/<path:name>.js")
def novnc(name: str) -> Response:
    return send_from_directory(_novnc(), f"{name}.js", mimetype="text/javascript")


@pages.get("/live")
def live() -> str:
    """Without `desktop`, it follows the oldest, and then the next."""
    desktops, wanted = site().desktops(), request.args.get("desktop")
    if desktops:
        _novnc()
    return render_template(
        "live.html", desktops=desktops, shown=next((it for it in desktops if wanted in (None, it.id)), None)
    )


@pages.get("/vnc.html")
def as_in_osworld() -> Reply:
    return redirect(url_for("live.live"))


@pages.post("/control")
def may_control() -> str:
    """For the guard's verdict on a token, which a refused WebSocket does not give to its page."""
    return ""


def _forward(connection: socket.socket, browser: Server) -> None:
    with suppress(OSError, ConnectionClosed):  # Either end may go at any moment, and the page says so.
        while data := connection.recv(1 << 18):
            browser.send(data)
        browser.close()


@Sock().route("/vnc", bp=pages)  # type: ignore[untyped-decorator]
def vnc(browser: Server) -> None:
    """`control` is the token, which the guard has checked."""
    if not (listing := next((it for it in site().desktops() if it.id == request.args.get("desktop")), None)):
        return
    with suppress(OSError), listing.connect(control="control" in request.args) as connection:
        threading.Thread(target=_forward, args=(connection, browser), daemon=True).start()
        try:
            while isinstance(data := browser.receive(), bytes | bytearray):
                connection.sendall(data)
        finally:
            connection.shutdown(socket.SHUT_RDWR)


def _sitting() -> Sitting:
    if not (sitting := site().sitting):
        raise NotFound("Nobody is playing here: start with `deskgym play TASK`.")
    return sitting


@pages.get("/play")
def play() -> str:
    if _sitting().person.desktop_id:
        _novnc()
    return render_template("play.html", sitting=_sitting())


@pages.post("/play/<any(act, grade, save):command>")
def command(command: str) -> str:
    sitting = _sitting()
    if command == "grade":
        sitting.grade()
        return ""
    return (
        sitting.save(request.form.get("name", "")) if command == "save" else sitting.act(request.form.get("turn", ""))
    )
