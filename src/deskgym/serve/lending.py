"""A desktop as it is, lent over a WebSocket to a client that brings its own tasks."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

import anyio
from anyio import to_thread
from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from deskgym.core.desktop import Desktop, DesktopSpec
from deskgym.core.errors import DeskgymError, UsageError
from deskgym.core.validation import explain
from deskgym.desktop.client import DaemonDesktop
from deskgym.providers.served import CHUNK_BYTES
from deskgym.serve.offer import Offer
from deskgym.serve.seats import MAX_BOXES, Forbidden, NotFound, Seat, ServerFull
from deskgym.services.boxes import BOX


def _reserve(
    offer: Offer, owner: int, spec: DesktopSpec, beside: str, stack: ExitStack
) -> tuple[Seat, Callable[[], Desktop]]:
    """The seat is held, so its lease is the connection."""
    if not beside:
        offer.permit(spec)
        (seat,) = offer.seats.take(owner, 1)
        stack.callback(offer.seats.release, seat)
        stack.enter_context(offer.seats.holding(owner, seat.id))
        return seat, partial(offer.pool._started, offer.provider, spec)
    if spec != BOX:
        raise UsageError("The client's boxes are not this server's: install the same release on both.")
    if not isinstance(desktop := (seat := offer.seats.renewed(owner, beside)).desktop, DaemonDesktop):
        raise NotFound("There is no such desktop.")
    if not seat.boxes.acquire(blocking=False):
        raise ServerFull(f"A desktop has at most {MAX_BOXES} boxes.")
    stack.callback(seat.boxes.release)
    return seat, partial(desktop.start_box, spec)


async def _pass_on(client: WebSocket, desktop: DaemonDesktop) -> None:
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)

    async def send() -> None:
        with suppress(WebSocketDisconnect, OSError):  # The other direction then ends too.
            while data := await reader.read(CHUNK_BYTES):
                await client.send_bytes(data)

    async def serve() -> None:
        await to_thread.run_sync(desktop.lend, theirs)
        group.cancel_scope.cancel()

    with theirs:
        async with anyio.create_task_group() as group:
            group.start_soon(serve)
            group.start_soon(send)
            try:
                while data := (await client.receive()).get("bytes"):
                    writer.write(data)
                    await writer.drain()
            finally:
                writer.transport.abort()


async def lend(client: WebSocket, spec: str, beside: str = "") -> None:
    """The first message says whether the desktop has started. Then come the bytes of its control channel."""
    if client.scope["owner"] is None:
        raise Forbidden
    try:
        wanted = DesktopSpec.model_validate_json(spec)
    except ValidationError as error:
        raise UsageError(f"Bad desktop settings: {explain(error)}.") from None
    stack = ExitStack()
    try:
        seat, start = _reserve(client.app.state.offer, client.scope["owner"], wanted, beside, stack)
        await client.accept()
        with suppress(WebSocketDisconnect):  # It has gone, and so does its desktop.
            try:
                stack.callback((desktop := await to_thread.run_sync(start)).close)
                if not isinstance(desktop, DaemonDesktop):
                    raise UsageError("Only desktops of deskgym's own image can be lent.")
            except DeskgymError as error:
                await client.send_json({"message": str(error)})
                return
            seat.desktop = seat.desktop or desktop
            await client.send_json({"id": seat.id, "name": desktop.name, "patience": desktop._patience})
            await _pass_on(client, desktop)
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(stack.close)
