"""The control channel, and the parsers of what the agent's programs send to the daemon."""

import socket
import struct
import threading
from contextlib import closing, suppress

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskgym.core.channel import LENGTH, Channel
from deskgym.core.errors import DesktopLost
from deskgym.guest import dbus
from deskgym.guest.deadline import Deadline


@pytest.mark.fault("action-applied-twice")
def test_a_call_that_times_out_is_never_sent_again():
    host, guest = map(Channel, socket.socketpair())
    typed, release = [], threading.Event()
    guest.handlers = {"type": lambda text: typed.append(text) or release.wait(), "count": lambda: len(typed)}
    with closing(host), closing(guest):
        for channel in (host, guest):
            threading.Thread(target=channel.serve, daemon=True).start()
        with pytest.raises(DesktopLost, match="did not answer 'type'"):
            host.call("type", 0.2, text="once")
        release.set()
        assert host.call("count", 10) == 1


VALUES = st.recursive(
    st.none() | st.integers(-3, 3) | st.text(max_size=3) | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
)


@given(st.lists(VALUES.map(msgpack.packb) | st.binary(max_size=30), max_size=4))
def test_any_frames_end_the_channel_with_a_cause_at_worst(frames):
    ours, theirs = socket.socketpair()
    with closing(channel := Channel(ours)), theirs:
        theirs.sendall(b"".join(LENGTH.pack(len(frame)) + frame for frame in frames))
        theirs.shutdown(socket.SHUT_WR)
        channel.serve()
        with pytest.raises(DesktopLost, match="The control channel"):
            channel.call("anything", 1)


def reply(signature, body):
    fields = b"\5\1u\0" + struct.pack("<I", 1) + b"\x08\1g\0" + bytes([len(signature)]) + signature.encode() + b"\0"
    return struct.pack("<4B3I", ord("l"), 2, 0, 1, len(body), 1, len(fields)) + fields + bytes(-len(fields) % 8) + body


def answered(message):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(b"OK 1\r\n")
        connection = dbus.Connection(ours)
        theirs.sendall(message)
        theirs.shutdown(socket.SHUT_WR)
        return connection.call([("/", dbus.method("a.b", "C"))], "", Deadline(5))[0]


def test_a_reply_of_the_bus_is_decoded():
    assert answered(reply("au", struct.pack("<3I", 8, 7, 9))) == [7, 9]


@given(st.text("ybnqiuxtdsogva(){}h", max_size=8), st.binary(max_size=40) | st.just(b"\xff" * 40) | st.just(bytes(40)))
def test_any_reply_of_an_application_is_a_value_or_a_bus_error(signature, body):
    with suppress(dbus.BusError):
        assert isinstance(answered(reply(signature, body)), int | float | str | list | None)
