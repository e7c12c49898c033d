"""Keeps the host's other users away from the ports for which OSWorld's clients send no password."""

import os
import socket
import sys
from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_LOCAL, _REMOTE, _UID, _INODE = 1, 2, 7, 9
"""Columns of those tables."""
_READINGS = 3
"""A table that changes while it is read may skip a row."""


def _as_listed(address: tuple[str, int]) -> str:
    """Write an IPv4 address as the tables do. In the IPv6 table, its mapped form ends in the same way."""
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"


def _open_sockets() -> list[list[str]]:
    """A socket that has been closed has no inode, and is listed as root's."""
    rows = (line.split() for table in _TABLES if table.exists() for line in table.read_text().splitlines()[1:])
    return [row for row in rows if row[_INODE] != "0"]


def is_other_users(connection: socket.socket) -> bool:
    """Tell whether a loopback client fails to be this user's or root's. Only Linux says whose a socket is."""
    try:
        client, server = _as_listed(connection.getpeername()), _as_listed(connection.getsockname())
    except OSError:  # The client has gone, so nothing shows that it was ours.
        return True
    for _ in range(_READINGS):
        if not (sockets := _open_sockets()):  # Not even the listening socket is there: this system has no such table.
            return False
        for row in sockets:
            if row[_LOCAL].endswith(client) and row[_REMOTE].endswith(server):
                return int(row[_UID]) not in (0, os.geteuid())
    return True
