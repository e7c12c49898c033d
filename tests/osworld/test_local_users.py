"""The ports for which OSWorld's clients send no password are closed to the host's other users."""

import os
import socket
import subprocess
from types import SimpleNamespace

import pytest

from deskgym.osworld.forward import Forward
from deskgym.osworld.protocol.server import GuestServer

NOBODY = 65534
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as another user.")


def status_line(port, user):
    request = r"GET /absent HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n"
    script = f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf '{request}' >&3; head -n 1 <&3"
    return subprocess.run(["/bin/bash", "-c", script], user=user, cwd="/", capture_output=True, timeout=60).stdout


def test_the_guests_routes_refuse_another_user():
    with GuestServer(machine=None) as server:
        assert [status_line(server.port, user).split()[1] for user in (0, NOBODY)] == [b"404", b"403"]


def test_a_forwarded_port_refuses_another_user():
    ours, guests = socket.socketpair()
    guests.sendall(b"hello\n")
    with ours, guests, Forward(SimpleNamespace(connect=lambda _: ours), 9222) as forward:
        assert [status_line(forward.port, user) for user in (NOBODY, 0)] == [b"", b"hello\n"]
