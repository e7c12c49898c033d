"""A host and an internet, each a namespace of the test's own. No packet can leave the two.

Namespaces belong to a thread, and pass to the threads and processes that it starts.
"""

import base64
import ctypes
import os
import socket
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from deskgym.container.jobs import SEARCH_PATH

HOST, SITE, INTRANET, LINK_LOCAL = "198.51.100.1", "203.0.113.10", "10.0.2.2", "169.254.169.254"
NAMES = {"site.test": SITE, "wiki.corp.test": INTRANET, "metadata.test": LINK_LOCAL, "home.test": "127.0.0.1"}
USER, SECRET = "ann", "s3cr3t!pass"
_CLONE_NEWNS, _CLONE_NEWNET = 0x20000, 0x40000000


class Place(ThreadPoolExecutor):
    """Calling it runs a function there. `seen` has what its servers were asked."""

    def __init__(self, name, cleanup):
        super().__init__(1, initializer=self._enter)
        self.name, self.seen, self.files, self._cleanup = name, [], {}, cleanup
        cleanup.enter_context(self)
        self.sh("mount --make-rprivate /; ip link set lo up")

    def _enter(self):
        if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNS | _CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "unshare")

    def __call__(self, function, *arguments, **options):
        return self.submit(function, *arguments, **options).result()

    def sh(self, script):
        self(subprocess.run, ["sh", "-ec", script], check=True, env={"PATH": SEARCH_PATH})

    def serve(self, kind, address, handler):
        class Server(kind):
            address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
            daemon_threads, place = True, self

        server = self._cleanup.enter_context(self(Server, address, handler))
        self(threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start)
        self._cleanup.callback(server.shutdown)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.place.seen.append(f"{self.requestline}\n{self.headers}")
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = self.server.place.files.get(self.path.rpartition("/")[2], self.server.place.name.encode() + sent)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.place.seen.append(self.request[0].decode())
        self.request[1].sendto(self.request[0], self.client_address)


class Resolver(socketserver.BaseRequestHandler):
    def handle(self):
        query, labels, at = self.request[0], [], 12
        while size := query[at]:
            labels.append(query[at + 1 : at + 1 + size].decode())
            at += size + 1
        address, record = NAMES.get(".".join(labels)), b""
        if address and query[at + 2] == 1:
            record = bytes.fromhex("c00c 0001 0001 0000003c 0004") + socket.inet_aton(address)
        head = query[:2] + bytes([0x81, 0x80 if address else 0x83, 0, 1, 0, bool(record), 0, 0, 0, 0])
        self.request[1].sendto(head + query[12 : at + 5] + record, self.client_address)


class Parent(socketserver.StreamRequestHandler):
    """A proxy that speaks HTTP and SOCKS 5, wants a password, and connects to whatever it is asked for."""

    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        if first and (target := self._socks() if first == b"\5" else self._http(first)):
            host, port, ahead = target
            self.server.place.seen.append(f"parent {host}:{port}")
            with socket.create_connection((NAMES.get(host, host), int(port))) as site:
                site.sendall(ahead)
                threading.Thread(target=self._copy, args=(self.request, site), daemon=True).start()
                self._copy(site, self.request)

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def _http(self, first):
        method, target, _ = (first + self.rfile.readline()).decode().split()
        headers = list(iter(self.rfile.readline, b"\r\n"))
        login = b"Proxy-Authorization: Basic " + base64.b64encode(f"{USER}:{SECRET}".encode()) + b"\r\n"
        if login not in headers:
            self.wfile.write(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
            return None
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            return *target.rsplit(":", 1), b""
        headers.remove(login)
        host, _, path = target.removeprefix("http://").partition("/")
        return host.removesuffix(":80"), 80, f"{method} /{path} HTTP/1.1\r\n".encode() + b"".join(headers) + b"\r\n"

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _socks(self):
        self._counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        known = (self._counted(), self._counted()) == (USER.encode(), SECRET.encode())
        self.wfile.write(b"\1\0" if known else b"\1\1")
        if not known:
            return None
        self.rfile.read(4)
        host, port = self._counted().decode(), int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return host, port, b""


@contextmanager
def world():
    """The host's resolver is on its loopback, as systemd's is. The internet answers at the link-local addresses."""
    with ExitStack() as cleanup:
        host, internet = Place("host", cleanup), Place("internet", cleanup)
        resolv_conf = Path("/etc/resolv.conf").resolve()
        for place in (host, internet):
            # Covering /run also hides the sockets of the machine's own resolvers.
            place.sh(f"""
                mount -nt tmpfs -o mode=755 run /run
                printf 'nameserver 127.0.0.53\\nsearch corp.test\\n' > /run/resolver
                [ -e {resolv_conf} ] || install -D /dev/null {resolv_conf}
                mount -n --bind /run/resolver {resolv_conf}
            """)
        host.sh(f"""
            ip link add wire type veth peer name wire netns {internet(threading.get_native_id)}
            ip address add {HOST}/24 dev wire; ip address add 172.17.0.1/16 dev wire
            ip address add 2001:db8::1/64 dev wire nodad; ip address add fe80::2/64 dev wire nodad
            ip link set wire up; ip route add default via 198.51.100.2
        """)
        internet.sh(f"""
            for each in 198.51.100.2/24 {SITE} {INTRANET} {LINK_LOCAL} 100.100.100.200; do
                ip address add $each dev wire
            done
            ip address add fe80::1/64 dev wire nodad; ip link set wire up
        """)
        assert host(os.readlink, "/proc/thread-self/ns/net") != os.readlink("/proc/self/ns/net")
        for place in (host, internet):
            place.serve(socketserver.ThreadingTCPServer, ("::", 80), Site)
            place.serve(socketserver.ThreadingTCPServer, ("0.0.0.0", 3128), Parent)
            place.serve(socketserver.UDPServer, ("0.0.0.0", 7), Echo)
        host.serve(socketserver.UDPServer, ("127.0.0.53", 53), Resolver)
        yield host, internet
