"""Stands between Playwright and a desktop's browser, which the agent may have replaced with anything.

Playwright trusts a browser: it follows its redirects, and makes host paths of the names in its download events.
"""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection
from websockets.sync.server import ServerConnection, serve

from deskgym.osworld.chrome.devtools import MAX_MESSAGE_BYTES

LIFETIME_SECONDS = 600
"""Playwright would wait for ever on a script in a page that hangs."""


def _outward(text: str) -> str:
    """The user's downloads stay as they are, and the desktop learns no path of the host."""
    message = json.loads(text)
    if message["method"] == "Browser.setDownloadBehavior":
        clean = message["params"].get("browserContextId")
        message["params"] = {"behavior": "deny", "browserContextId": clean} if clean else {"behavior": "default"}
    return json.dumps(message)


def _inward(browser: ClientConnection, client: ServerConnection) -> None:
    with client, suppress(ConnectionClosed, ValueError, AttributeError, RecursionError):  # Playwright sees it close.
        for text in browser:
            message = json.loads(text)
            if "download" not in str(message.get("method")).lower():
                client.send(json.dumps(message))


@contextmanager
def relay(browser: ClientConnection) -> Iterator[str]:
    """An address on the host's loopback, which nobody else can guess, that leads to `browser`."""
    path = f"/{secrets.token_hex()}"

    def join(client: ServerConnection) -> None:
        if client.request and secrets.compare_digest(client.request.path.encode(), path.encode()):
            threading.Thread(target=_inward, args=(browser, client), daemon=True).start()
            with suppress(ConnectionClosed):
                for text in client:
                    browser.send(_outward(str(text)))

    timer = threading.Timer(LIFETIME_SECONDS, browser.close)
    timer.daemon = True
    with serve(
        join, "127.0.0.1", 0, compression=None, ping_interval=None, close_timeout=1, max_size=MAX_MESSAGE_BYTES
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        timer.start()
        try:
            yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}{path}"
        finally:
            timer.cancel()
            browser.close()
