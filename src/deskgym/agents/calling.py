"""Calls an agent's methods, which may be asynchronous, and may never return."""

import asyncio
import contextvars
import ctypes
import inspect
import sys
import threading
import traceback
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from types import FrameType
from typing import Any

from deskgym.agents.faults import agents_code, storable
from deskgym.core.errors import Stopped
from deskgym.core.exiting import threads_abandoned
from deskgym.models import journal

_THREAD_NAME = "deskgym-agent"
_SHORTEST_WAIT, _LONGEST_WAIT = 0.05, 60
_NOT_INTERRUPTED = ("deskgym.models.", "deskgym.desktop.")
"""A call to a model must still be counted when it ends, and the desktop's channel is needed for grading."""
_local = threading.local()
_awaiting: "dict[int | None, asyncio.Task[Any]]" = {}
"""Maps a thread's id to the task that it runs."""


class Overdue(Exception):
    """The agent's time was over before its method returned. `stack` shows where it was then."""

    def __init__(self, stack: str) -> None:
        super().__init__(stack)
        self.stack = stack


def awaited(value: Any) -> Any:
    """Return the value, or its result if it is awaitable.

    A thread keeps its event loop, because an SDK's client that outlives an episode is bound to that loop.
    """
    if not inspect.isawaitable(value):
        return value
    if not hasattr(_local, "loop"):
        _local.loop = asyncio.new_event_loop()
        weakref.finalize(threading.current_thread(), _local.loop.close).atexit = False
    _awaiting[threading.get_ident()] = task = asyncio.ensure_future(value, loop=_local.loop)
    try:
        return _local.loop.run_until_complete(task)
    finally:
        del _awaiting[threading.get_ident()]
        if task.done() and not task.cancelled():
            task.exception()  # Otherwise asyncio would log a `SystemExit` as never retrieved.


def _call(method: Callable[[], Any], outcome: Future[Any]) -> None:
    try:
        value = call_agent(method)
    except BaseException as error:  # noqa: BLE001 - raised again in the episode's thread
        outcome.set_exception(error)
    else:
        outcome.set_result(value)


def _serve(calls: SimpleQueue[Callable[[], None] | None]) -> None:
    with suppress(Stopped):  # The interruption of a call may arrive just after it has returned.
        while call := calls.get():
            call()
            del call  # It refers to the agent, whose memory should be freed when its episode ends.


class _AgentThread:
    """One thread runs all of a worker's agents, so that they can keep objects which are bound to a thread."""

    def __init__(self) -> None:
        self.calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=_serve, args=(self.calls,), name=_THREAD_NAME, daemon=True)
        self._thread.start()
        self._finish = weakref.finalize(self, self.calls.put, None)

    def _frames(self) -> list[FrameType]:
        """List where the agent is, from the outermost call on."""
        task = _awaiting.get(self._thread.ident)
        coroutine: Any = task and task.get_coro()
        frames = []
        while (frame := getattr(coroutine, "cr_frame", None)) and not coroutine.cr_running:
            frames.append(frame)
            coroutine = coroutine.cr_await
        if current := sys._current_frames().get(self._thread.ident or 0):
            frames += reversed([frame for frame, _ in traceback.walk_stack(current)])
        return frames

    def abandon(self) -> str:
        """Stop the call as far as Python can stop a thread, and return its stack."""
        frames = self._frames()
        stack = traceback.StackSummary.extract((frame, frame.f_lineno) for frame in frames)
        journal.current().shut_out(self._thread)
        threads_abandoned.set()
        self._finish()
        if task := _awaiting.get(self._thread.ident):
            task.get_loop().call_soon_threadsafe(task.cancel)
        if not any(str(frame.f_globals.get("__name__")).startswith(_NOT_INTERRUPTED) for frame in frames):
            # A busy loop would otherwise slow all later episodes.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(Stopped)
            )
        return storable("Traceback (most recent call last):\n" + "".join(stack.format()))


def call_agent(method: Callable[[], Any], time_left: Callable[[], float] | None = None) -> Any:
    """Return what an agent's method gives. Its exceptions are sorted by `agents_code`.

    With `time_left`, the method runs in another thread, and `Overdue` is raised once no seconds are left.
    """
    if time_left is None:
        with agents_code():
            return awaited(method())
    if not hasattr(_local, "agent_thread"):
        _local.agent_thread = _AgentThread()
    outcome: Future[Any] = Future()
    _local.agent_thread.calls.put(partial(contextvars.copy_context().run, _call, method, outcome))
    while not wait([outcome], min(max(time_left(), _SHORTEST_WAIT), _LONGEST_WAIT)).done:
        if time_left() <= 0:
            raise Overdue(vars(_local).pop("agent_thread").abandon())
    return outcome.result()
