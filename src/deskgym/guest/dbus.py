"""A D-Bus client that sends a whole batch of calls before it reads any reply.

Reading the accessibility tree takes thousands of tiny calls, and general libraries spend longer on each than
the application does. This handles only the types that AT-SPI needs. Peers are untrusted: whatever goes wrong
raises `BusError`.
"""

import os
import select
import socket
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from deskgym.guest.deadline import Deadline

_MAX_MESSAGE_BYTES = 16 << 20
_METHOD_CALL, _METHOD_RETURN, _ERROR = 1, 2, 3
_PATH, _INTERFACE, _MEMBER, _REPLY_SERIAL, _DESTINATION, _SIGNATURE = 1, 2, 3, 5, 6, 8
_NUMBERS = {code: struct.Struct("<" + form) for code, form in zip("ybnqiuxtd", "BIhHiIqQd", strict=True)}
_UINT = _NUMBERS["u"]
_HEAD = struct.Struct("<4B3I")

Method = tuple[bytes, bytes]
Call = tuple[str, Method]


class BusError(Exception):
    """The peer is gone, silent or talking nonsense."""


def _pad(data: bytes, size: int) -> bytes:
    return data + bytes(-len(data) % size)


def _string(text: str) -> bytes:
    data = text.encode()
    return _UINT.pack(len(data)) + data + b"\0"


def _field(code: int, kind: bytes, text: str) -> bytes:
    return _pad(bytes([code, 1]) + kind + b"\0" + _string(text), 8)


@lru_cache(maxsize=4096)
def method(interface: str, member: str, signature: str = "", *arguments: Any) -> Method:
    """A method with its arguments, marshalled once for any number of objects."""
    body = b""
    for code, argument in zip(signature, arguments, strict=True):
        body = _pad(body, 4) + (_string(argument) if code == "s" else _NUMBERS[code].pack(argument))
    fields = _field(_INTERFACE, b"s", interface) + _field(_MEMBER, b"s", member)
    return fields + bytes([_SIGNATURE, 1, ord("g"), 0, len(signature)]) + signature.encode() + b"\0", body


def get(interface: str, name: str) -> Method:
    """Reads a property."""
    return method("org.freedesktop.DBus.Properties", "Get", "ss", interface, name)


@lru_cache(maxsize=256)
def _types(signature: str) -> list[str]:
    """The complete types that a signature consists of."""
    types, start, depth = [], 0, 0
    for end, code in enumerate(signature, start=1):
        depth += (code in "({") - (code in ")}")
        if depth == 0 and code != "a":
            types.append(signature[start:end])
            start = end
    return types


def _decode(kind: str, data: bytes, at: int) -> tuple[Any, int]:
    code = kind[0]
    if code in "so":
        at += -at % 4 + 4
        end = at + _UINT.unpack_from(data, at - 4)[0]
        return data[at:end].decode(errors="replace"), end + 1
    if number := _NUMBERS.get(code):
        at += -at % number.size
        return number.unpack_from(data, at)[0], at + number.size
    if code in "gv":
        end = at + 1 + data[at]
        signature = data[at + 1 : end].decode()
        return (signature, end + 1) if code == "g" else _decode(signature, data, end + 1)
    items = []
    if code == "a":
        size, at = _decode("u", data, at)
        at += -at % 8 if kind[1] in "({xtd" else 0
        end = at + size
        while at < end:
            item, at = _decode(kind[1:], data, at)
            items.append(item)
        return items, at
    if not (parts := _types(kind[1:-1])):
        raise ValueError(f"the type {kind!r}")
    at += -at % 8
    for part in parts:
        item, at = _decode(part, data, at)
        items.append(item)
    return items, at


def _reply(message: bytes, fields_end: int) -> tuple[int, Any]:
    """The serial that a message answers, and its value: None for an error, a list if there are several."""
    serial, signature, at = 0, "", _HEAD.size
    while at < fields_end:
        code, kind = message[at], message[at + 2]
        if kind == 0x67:  # g
            end = at + 5 + message[at + 4]
            signature, at = message[at + 5 : end].decode(), end + 1
        else:
            number = _UINT.unpack_from(message, at + 4)[0]
            serial = number if code == _REPLY_SERIAL else serial
            at += 8 if kind == 0x75 else 9 + number  # u, or else a string
        at += -at % 8
    if message[1] == _ERROR or not signature:
        return serial, None
    return serial, _decode(signature if len(_types(signature)) == 1 else f"({signature})", message, at)[0]


class Connection:
    """To a bus, or straight to one application."""

    def __init__(self, stream: socket.socket) -> None:
        self._stream = stream
        self._serial = 0
        self._received = b""
        try:
            stream.sendall(b"\0AUTH EXTERNAL %s\r\n" % str(os.getuid()).encode().hex().encode())
            if not stream.recv(256).startswith(b"OK "):
                raise ConnectionRefusedError("authentication failed")
            stream.sendall(b"BEGIN\r\n")
        except OSError as error:
            stream.close()
            raise BusError(str(error)) from error
        stream.setblocking(False)

    def close(self) -> None:
        self._stream.close()

    def call(self, calls: Sequence[Call], destination: str, deadline: Deadline) -> list[Any]:
        """Each call's value, or None where the peer answered with an error."""
        first, messages = self._serial + 1, []
        to = _field(_DESTINATION, b"s", destination) if destination else b""
        for path, (fields, body) in calls:
            self._serial += 1
            fields = _field(_PATH, b"o", path) + to + fields
            head = _HEAD.pack(ord("l"), _METHOD_CALL, 0, 1, len(body), self._serial, len(fields))
            messages.append(head + _pad(fields, 8) + body)
        try:
            replies = self._exchange(memoryview(b"".join(messages)), first, deadline)
        except (OSError, ValueError, IndexError, RecursionError, struct.error) as error:
            raise BusError(f"{type(error).__name__}: {error}") from error
        return [replies[serial] for serial in range(first, self._serial + 1)]

    def _exchange(self, unsent: memoryview, first: int, deadline: Deadline) -> dict[int, Any]:
        replies: dict[int, Any] = {}
        poll = select.poll()
        while len(replies) <= self._serial - first:
            poll.register(self._stream, select.POLLIN | (select.POLLOUT if unsent else 0))
            if not (events := next(filter(None, (poll.poll(seconds * 1000) for seconds in deadline.slices())), None)):
                raise TimeoutError("no reply in time")
            if events[0][1] & select.POLLOUT:
                unsent = unsent[self._stream.send(unsent) :]
            if events[0][1] & ~select.POLLOUT:
                if not (data := self._stream.recv(1 << 18)):
                    raise ConnectionResetError("the peer has gone")
                self._take(self._received + data, first, replies)
        return replies

    def _take(self, data: bytes, first: int, replies: dict[int, Any]) -> None:
        at = 0
        while len(data) - at >= _HEAD.size:
            _, kind, _, _, body_size, _, fields_size = _HEAD.unpack_from(data, at)
            if (size := _HEAD.size + fields_size + -fields_size % 8 + body_size) > _MAX_MESSAGE_BYTES:
                raise ValueError("an oversized message")
            if len(data) - at < size:
                break
            if kind in (_METHOD_RETURN, _ERROR):
                serial, value = _reply(data[at : at + size], _HEAD.size + fields_size)
                if first <= serial <= self._serial:
                    replies[serial] = value
            at += size
        self._received = data[at:]
