"""A web application on the host's loopback."""

import socket
import threading
from typing import Self
from wsgiref.types import WSGIApplication

from werkzeug.serving import WSGIRequestHandler, make_server


class LoopbackServer:
    """Listens on 127.0.0.1 until `close`. Port 0 is any that is free."""

    def __init__(self, application: WSGIApplication, handler: type[WSGIRequestHandler], port: int = 0) -> None:
        # Bound here, a busy port raises `OSError`. Werkzeug would end the process.
        with socket.create_server(("127.0.0.1", port)) as listener:
            self.port: int = listener.getsockname()[1]
            self._server = make_server(
                "127.0.0.1", self.port, application, threaded=True, request_handler=handler, fd=listener.fileno()
            )
        threading.Thread(target=self._server.serve_forever, args=(0.1,), name="deskgym-http", daemon=True).start()

    def close(self) -> None:
        """Stop listening. Calling it again does nothing."""
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
