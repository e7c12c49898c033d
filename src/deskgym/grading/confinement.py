"""Runs a reader in a process that has limits on memory and time.

It is for formats in which a small file can ask for any amount of either, or can crash a native library: PDF, SQLite,
formulas, YAML, mail and calendar entries. It protects the host's resources, and is no sandbox.
"""

import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

from deskgym.core.errors import BadResult, DeskgymError, HarnessError
from deskgym.grading.parsing import parsing

MAX_CPU_SECONDS = 20
MAX_MEMORY_BYTES = 1 << 30
_READY = b"+"

P = ParamSpec("P")
T = TypeVar("T")


class Worker(ExitStack):
    """Its process starts on first use, and ends with the `with` block. The limits hold for all its calls together."""

    _process: "subprocess.Popen[bytes] | None" = None

    def _start(self) -> "subprocess.Popen[bytes]":
        pipe, command = subprocess.PIPE, [sys.executable, "-P", "-m", __name__]
        variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread would reserve a part of the memory.
        try:
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, env=variables, start_new_session=True
            )
        except OSError as error:
            raise HarnessError(f"A reader's process did not start: {error}") from error
        self.enter_context(process)
        self.callback(process.kill)
        if sys.platform != "linux":
            threading.Thread(target=_watch, args=(process.pid,), daemon=True).start()
        assert process.stdout and process.stderr
        if process.stdout.read(1) != _READY:
            raise HarnessError(f"A reader's process did not start: {process.communicate()[1][-300:]!r}")
        return process

    def call(self, kind: str, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """`function` is one of a module, and runs under `parsing(kind)`."""
        return cast(T, _outcome(self.ask(kind, pickle.dumps((function, arguments, options)))))

    def ask(self, kind: str, call: bytes) -> bytes:
        """From a pickled call to its pickled value or error."""
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((kind, call), process.stdin)
            process.stdin.flush()
            return bytes(pickle.load(process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):  # What it has not read cannot be flushed.
                process.stdin.close()
        if sys.platform == "linux" and -process.wait() in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
            raise HarnessError(f"The process that was reading a {kind} was killed from outside.")
        return pickle.dumps(_past_limits(kind))


def _past_limits(kind: str) -> BadResult:
    limits = f"{MAX_CPU_SECONDS} s and {MAX_MEMORY_BYTES >> 20} MiB"
    return BadResult(f"The {kind} cannot be read within the limits of {limits}.")


def _outcome(reply: bytes) -> Any:
    if isinstance(found := pickle.loads(reply), Exception):
        raise found
    return found


@lru_cache(maxsize=4)
def _asked_once(kind: str, call: bytes) -> bytes:
    """Several checks read the same file, and should not each wait for its refusal."""
    with Worker() as worker:
        return worker.ask(kind, call)


def confined(kind: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Makes a module's function run in a new `Worker`. Its arguments and its value are pickled."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*arguments: P.args, **options: P.kwargs) -> T:
            return cast(T, _outcome(_asked_once(kind, pickle.dumps((call, arguments, options)))))

        return call

    return decorate


def _limit() -> None:
    import resource

    for limit, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, MAX_CPU_SECONDS),
        (resource.RLIMIT_AS, MAX_MEMORY_BYTES),
    ):
        hard = resource.getrlimit(limit)[1]  # It stays, since passing it would look like a kill from outside.
        resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))


def _watch(pid: int) -> None:
    """Windows has no resource limits, and macOS does not keep that on memory."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            family = [process, *process.children()]  # On Windows, a virtual environment's Python is a launcher.
            if any(it.memory_info().rss > MAX_MEMORY_BYTES or it.cpu_times().user > MAX_CPU_SECONDS for it in family):
                for each in reversed(family):
                    each.kill()
            time.sleep(0.05)


def _answer(kind: str, call: bytes) -> bytes:
    try:
        function, arguments, options = pickle.loads(call)
        with parsing(kind):
            return pickle.dumps(inspect.unwrap(function)(*arguments, **options))
    except (DeskgymError, ImportError) as error:
        return pickle.dumps(_past_limits(kind) if isinstance(error.__cause__, MemoryError) else error)
    except Exception as error:  # noqa: BLE001 - the caller raises it
        return pickle.dumps(HarnessError(f"The reader of a {kind} cannot be loaded: {error!r}"))


def _serve() -> None:
    with open(os.dup(1), "wb") as replies, open(os.devnull, "wb") as nowhere, suppress(EOFError):
        if sys.platform == "linux":
            _limit()
        for descriptor in (1, 2):  # Libraries print their warnings, and nobody reads them.
            os.dup2(nowhere.fileno(), descriptor)
        replies.write(_READY)
        while True:
            replies.flush()
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), replies)


if __name__ == "__main__":
    _serve()
