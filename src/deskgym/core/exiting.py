"""Ends the process although an agent has left threads hanging. Python would wait for those of a thread pool."""

import os
import sys
import threading

threads_abandoned = threading.Event()
_GRACE_SECONDS = 5


def limit_shutdown(status: int) -> None:
    """Call this last. If threads were abandoned, Python gets a few seconds to shut down in the usual way."""
    if threads_abandoned.is_set():
        sys.stdout.flush()
        timer = threading.Timer(_GRACE_SECONDS, os._exit, [status])
        timer.daemon = True
        timer.start()
