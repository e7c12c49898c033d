"""Chrome's debugging port, for what needs no more than tabs and a line of JavaScript. Its answers are untrusted."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, TypeAdapter, ValidationError
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError
from deskgym.desktop.waiting import wait_for
from deskgym.osworld import guest_http, proxies
from deskgym.osworld.chrome.places import program
from deskgym.osworld.context import Context

T = TypeVar("T")
PORT = 1337
FLAG = f"--remote-debugging-port={PORT}"
RELAUNCH_SECONDS = 30
LOAD_SECONDS = 60
MAX_MESSAGE_BYTES = 64 << 20


class Tab(BaseModel):
    id: str
    type: str
    title: str = ""
    url: str = ""


class _Version(BaseModel):
    webSocketDebuggerUrl: str


class DevTools:
    """A method raises `GuestError` if Chrome does not answer as it should."""

    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop

    def _ask(self, path: str, shape: type[T], method: str = "GET") -> T:
        status, body = guest_http.request(self._desktop, PORT, f"/json/{path}", method)
        try:
            return TypeAdapter(shape).validate_json(body)
        except ValidationError as error:
            raise GuestError(f"Chrome answered /json/{path:.100} with status {status}: {body!r:.100}") from error

    def answers(self) -> bool:
        try:
            self._ask("version", _Version)
        except GuestError:
            return False
        return True

    def tabs(self) -> list[Tab]:
        """The most recently used comes first."""
        return [tab for tab in self._ask("list", list[Tab]) if tab.type == "page"]

    def open(self, url: str) -> Tab:
        """In a new last tab, which becomes the active one."""
        return self._ask(f"new?{quote(url, safe='')}", Tab, "PUT")

    def close(self, tabs: list[Tab]) -> None:
        for tab in tabs:
            guest_http.request(self._desktop, PORT, f"/json/close/{quote(tab.id, safe='')}")
        ids = {tab.id for tab in tabs}
        # Chrome ends with its last tab.

        def closed() -> bool:
            try:
                return ids.isdisjoint(tab.id for tab in self.tabs())
            except GuestError:  # Chrome ends with its last tab, at any moment.
                return not self.answers()

        wait_for(closed, "tabs to close", 30)

    @contextmanager
    def socket(self, tab: Tab | None = None) -> Iterator[ClientConnection]:
        """To a tab or to the whole browser, on a connection of the desktop's whatever address Chrome names."""
        name = tab.id if tab else self._ask("version", _Version).webSocketDebuggerUrl.rpartition("/")[2]
        address = f"ws://127.0.0.1:{PORT}/devtools/{'page' if tab else 'browser'}/{quote(name, safe='')}"
        try:
            with (
                self._desktop.connect(PORT) as line,
                connect(
                    address,
                    sock=line,
                    compression=None,
                    ping_interval=None,
                    open_timeout=30,
                    close_timeout=1,
                    max_size=MAX_MESSAGE_BYTES,
                ) as connection,
            ):
                yield connection
        except (OSError, WebSocketException) as error:
            raise GuestError(f"Chrome's debugging connection failed: {error!r:.200}") from error

    def evaluate(self, tab: Tab, expression: str, timeout: float = 30) -> Any:
        """The value, or None if the script throws or its page goes away."""
        parameters = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        with self.socket(tab) as connection:
            connection.send(json.dumps({"id": 1, "method": "Runtime.evaluate", "params": parameters}))
            try:
                return json.loads(connection.recv(timeout)).get("result", {}).get("result", {}).get("value")
            except (ValueError, AttributeError, RecursionError) as error:
                raise GuestError(f"Chrome's answer to a script is malformed: {error}") from error

    def await_loads(self, tabs: list[Tab]) -> None:
        """A page that is slower than the limit is left to go on loading, as in OSWorld."""
        deadline = time.monotonic() + LOAD_SECONDS
        for tab in tabs:
            self._await_load(tab, deadline)

    def _await_load(self, tab: Tab, deadline: float) -> None:
        # A new tab holds a finished blank page until its address has answered.
        script = f"""(location.href != "about:blank" || {json.dumps(tab.url in ("", "about:blank"))})
            && (document.readyState == "complete" || new Promise(done => addEventListener("load", () => done(true))))"""

        def done() -> bool:
            if all(each.id != tab.id for each in self.tabs()):  # A download closes its tab.
                return True
            return bool(self.evaluate(tab, script, max(0, deadline - time.monotonic())))

        with suppress(GuestError):
            wait_for(done, f"{tab.url} to load", deadline - time.monotonic())


def launch(context: Context) -> None:
    context.machine.launch([program(context.machine), FLAG, *([proxies.CHROME_FLAG] if context.proxy else [])])


def reach(context: Context) -> DevTools:
    """Chrome, started again if its port does not answer."""
    tools = DevTools(context.desktop)
    if not tools.answers():
        launch(context)
        wait_for(lambda: tools.answers() and tools.tabs(), "Chrome's debugging port", RELAUNCH_SECONDS)
    return tools


def started(context: Context) -> DevTools:
    """For set-up: the Chrome that an earlier step launched, or else a new one."""
    tools, machine = DevTools(context.desktop), context.machine
    if machine.platform == "Linux" and not tools.answers() and machine.execute(["pgrep", "-f", "--", FLAG]).returncode:
        # One without the port would take the new one's place.
        machine.execute(["pkill", "chrome"])
        wait_for(lambda: machine.execute(["pgrep", "--runstates", "R,S,D", "chrome"]).returncode, "Chrome to end", 30)
        launch(context)
    wait_for(lambda: tools.answers() and tools.tabs(), "Chrome's debugging port")
    return tools
