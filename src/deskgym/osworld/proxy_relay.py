"""The host's end of a desktop's proxy. It keeps the credentials, and connects to nothing but the pool's entry."""

import base64
import logging
import re
import socket
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from ipaddress import IPv6Address, ip_address

import h11

from deskgym.container.network import forbidden
from deskgym.core.errors import HarnessError
from deskgym.osworld.proxies import ProxyInfo, ProxyPool

_log = logging.getLogger("desktopenv.setup")

_CONNECT_SECONDS, _IDLE_SECONDS = 30, 600
_CHUNK = 64 << 10
# Strict, so that the parent cannot read another host out of a target than the one that was checked.
_TARGET = re.compile(
    r"(?:http://)?(?P<authority>(?P<host>[\w.-]+|\[[\da-fA-F:.]+\])(?::(?P<port>\d{1,5}))?)(?P<path>/.*)?"
)
_THIS_HOP = {b"connection", b"keep-alive", b"proxy-authorization", b"proxy-connection", b"upgrade", b"expect"}
_CLOSE = (b"Connection", b"close")
_BAD_LOGIN = "it refused the credentials"
_AWS_METADATA = IPv6Address("fd00:ec2::254")

Headers = list[tuple[bytes, bytes]]


class _Refused(Exception):
    """The request is answered with an error that is not the parent's fault."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def _is_own(address: IPv6Address) -> bool:
    try:
        with socket.socket(socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return True


def _is_forbidden(text: str) -> bool:
    address = ip_address(text)
    if not isinstance(address, IPv6Address):
        return any(address in network for network in forbidden())
    if address.ipv4_mapped:
        return _is_forbidden(str(address.ipv4_mapped))
    special = address.is_loopback or address.is_unspecified or address.is_link_local or address.is_multicast
    return special or address == _AWS_METADATA or _is_own(address)


def _check(host: str) -> None:
    """The parent may run on the host, and would then reach what the desktop must not."""
    name = host.rstrip(".").lower()
    try:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)]
    except socket.gaierror:  # Behind a proxy, often only the proxy can look names up.
        addresses = []
    if name.rpartition(".")[2] == "localhost" or any(map(_is_forbidden, addresses)):
        raise _Refused(403, f"A desktop may not reach {host}.")


def _end_to_end(message: h11.Request | h11.Response) -> Headers:
    """A length beside chunks is dropped: the next reader might take the rest for a request of its own."""
    chunked = any(name == b"transfer-encoding" for name, _ in message.headers)
    dropped = _THIS_HOP | {b"host"} | ({b"content-length"} if chunked else set())
    return [(name, value) for name, value in message.headers.raw_items() if name.lower() not in dropped]


class _Peer:
    """One side's socket, spoken to in HTTP."""

    def __init__(self, connection: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.socket, self.http = connection, h11.Connection(role, max_incomplete_event_size=4 * _CHUNK)

    def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA or isinstance(event, h11.InformationalResponse):
            if event is h11.NEED_DATA:
                self.http.receive_data(self.socket.recv(_CHUNK))
        return event

    def send(self, event: h11.Event) -> None:
        self.socket.sendall(self.http.send(event) or b"")

    def pass_body(self, to: "_Peer") -> None:
        while isinstance(event := self.receive(), h11.Data):
            to.send(event)
        to.send(h11.EndOfMessage())

    def pass_rest(self, to: "_Peer") -> None:
        """However a tunnel ends, the programs on it learn so from their own sockets."""
        with suppress(OSError):
            to.socket.sendall(self.http.trailing_data[0])
            while data := self.socket.recv(_CHUNK):
                to.socket.sendall(data)
        with suppress(OSError):
            to.socket.shutdown(socket.SHUT_WR)


def _socks_exchange(parent: socket.socket, message: Sequence[int], size: int) -> bytes:
    parent.sendall(bytes(message))
    answer = b""
    while len(answer) < size:
        if not (more := parent.recv(size - len(answer))):
            raise ConnectionError("it closed the connection")
        answer += more
    return answer


def _socks_log_in(parent: socket.socket, entry: ProxyInfo) -> None:
    """RFC 1928 and 1929."""
    name, password = (entry.username or "").encode(), (entry.password or "").encode()
    login = [1, len(name), *name, len(password), *password]
    method = _socks_exchange(parent, [5, 2, 0, 2] if name else [5, 1, 0], 2)[1]
    if method and (method != 2 or _socks_exchange(parent, login, 2)[1]):
        raise ConnectionError(_BAD_LOGIN)


def _socks_connect(parent: socket.socket, host: str, port: int) -> None:
    _, status, _, kind, first = _socks_exchange(parent, [5, 1, 0, 3, len(host), *host.encode(), *port.to_bytes(2)], 5)
    if status:
        raise _Refused(502, f"The proxy could not reach {host}.")
    _socks_exchange(parent, [], {1: 3, 4: 15}.get(kind, first) + 2)  # The rest of the address that it bound.


class Relay:
    """Serves one request on each connection, so that every request is checked."""

    def __init__(self, pool: ProxyPool, entry: ProxyInfo) -> None:
        self._pool, self._entry = pool, entry
        self._failures, self._outage = 0, ""

    def check(self) -> None:
        """Raises if the parent has been out of order at any time: what the agent did then cannot be scored."""
        if self._outage:
            raise HarnessError(f"The proxy {self._entry.address} failed during the episode: {self._outage}.")

    def _failed(self, reason: object, *, certain: bool = True) -> _Refused:
        """Only what no request and no site can bring about is `certain`, or an agent could get itself a retry."""
        self._pool.mark_proxy_failed(self._entry)
        _log.warning("The proxy %s failed: %s", self._entry.address, reason)
        self._failures += certain
        if self._failures >= self._pool.max_failures:
            self._outage = self._outage or str(reason)
        return _Refused(502, "The parent proxy failed.")

    def dial(self) -> socket.socket:
        """A connection to the parent."""
        return socket.create_connection((self._entry.host, self._entry.port), _CONNECT_SECONDS)

    def connect(self) -> socket.socket:
        """A connection to this relay."""
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._serve, args=(ours,), name="deskgym-proxy", daemon=True).start()
        return theirs

    def _serve(self, connection: socket.socket) -> None:
        client = _Peer(connection, h11.SERVER)
        # Once an answer has begun, or the client has gone, closing is the only way left to tell of a failure.
        with connection, ExitStack() as cleanup, suppress(OSError, h11.ProtocolError):
            try:
                self._exchange(client, cleanup)
            except (_Refused, h11.RemoteProtocolError) as error:
                status = error.status if isinstance(error, _Refused) else 400
                client.send(h11.Response(status_code=status, headers=[_CLOSE]))
                client.send(h11.Data(f"{error}\n".encode()))
                client.send(h11.EndOfMessage())

    def _exchange(self, client: _Peer, cleanup: ExitStack) -> None:
        if not isinstance(request := client.receive(), h11.Request):
            return
        tunnel = request.method == b"CONNECT"
        target = _TARGET.fullmatch(request.target.decode("ascii", "replace"))
        if not target or len(target["host"]) > 255 or int(target["port"] or 0) > 65535:
            raise _Refused(400, "The target is neither an http:// URL nor a host and port.")
        if request.method.upper() == b"TRACE":  # Its answer could quote the credentials.
            raise _Refused(405, "TRACE is not passed on.")
        _check(target["host"].strip("[]"))
        try:
            parent = _Peer(cleanup.enter_context(self.dial()), h11.CLIENT)
            if self._entry.protocol == "socks5":
                _socks_log_in(parent.socket, self._entry)
        except OSError as error:
            raise self._failed(error) from None
        parent.socket.settimeout(_IDLE_SECONDS)
        try:
            response = self._ask(parent, client, request, target)
        except (OSError, h11.ProtocolError):  # The client or the site may be to blame, so the entry is not.
            raise _Refused(502, f"No answer came from {target['authority']}.") from None
        if response.status_code == 407 and self._entry.protocol == "http":
            raise self._failed(_BAD_LOGIN, certain=tunnel)  # Outside a tunnel, it may be the site's own answer.
        if tunnel and response.status_code >= 300:
            raise _Refused(502, f"The proxy answered {response.status_code} for {target['host']}.")
        self._pool.mark_proxy_success(self._entry)
        self._failures = 0
        headers = [] if tunnel else [*_end_to_end(response), _CLOSE]
        client.send(h11.Response(status_code=response.status_code, reason=response.reason, headers=headers))
        if tunnel:
            upward = threading.Thread(target=client.pass_rest, args=(parent,), name="deskgym-proxy", daemon=True)
            upward.start()
            parent.pass_rest(client)
            upward.join()
        else:
            parent.pass_body(client)

    def _ask(self, parent: _Peer, client: _Peer, request: h11.Request, target: re.Match[str]) -> h11.Response:
        entry, tunnel = self._entry, request.method == b"CONNECT"
        authority, path = target["authority"], target["path"] or "/"
        headers = [(b"Host", authority.encode()), *([] if tunnel else [*_end_to_end(request), _CLOSE])]
        if entry.protocol == "socks5":
            _socks_connect(parent.socket, target["host"].strip("[]"), int(target["port"] or 80))
        else:
            path = authority if tunnel else f"http://{authority}{path}"
            if entry.username:
                login = base64.b64encode(f"{entry.username}:{entry.password or ''}".encode())
                headers.append((b"Proxy-Authorization", b"Basic " + login))
        if tunnel and entry.protocol == "socks5":
            client.receive()
            return h11.Response(status_code=200, headers=[])
        parent.send(h11.Request(method=request.method, target=path, headers=headers))
        if client.http.they_are_waiting_for_100_continue:
            client.send(h11.InformationalResponse(status_code=100, headers=[]))
        client.pass_body(parent)
        response = parent.receive()
        assert isinstance(response, h11.Response)
        return response
