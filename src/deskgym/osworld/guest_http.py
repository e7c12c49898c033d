"""Requests to the servers of a desktop's applications. Their answers are untrusted: no redirect is followed."""

from contextlib import closing
from http.client import HTTPConnection, HTTPException

from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError

MAX_BYTES = 16 << 20


def request(
    desktop: Desktop, port: int, path: str, method: str = "GET", headers: dict[str, str] | None = None
) -> tuple[int, bytes]:
    """The status and the body. Raises `GuestError` if there is no usable answer."""
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.sock = desktop.connect(port)
        connection.sock.settimeout(30)
        try:
            connection.request(method, path, headers=headers or {})
            with connection.getresponse() as answer:
                body = answer.read(MAX_BYTES + 1)
        except (OSError, HTTPException) as error:
            raise GuestError(f"Port {port} of the desktop gave no HTTP answer: {error!r:.200}") from error
    if len(body) > MAX_BYTES:
        raise GuestError(f"Port {port} of the desktop answered with more than {MAX_BYTES >> 20} MiB.")
    return answer.status, body
