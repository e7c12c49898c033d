"""Boxes: containers of the image without a graphical session, which the agent has never touched.

Servers that parse the agent's requests run in one, and so do the agent's programs when they are graded.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from deskgym.core.desktop import Desktop, DesktopSpec
from deskgym.core.errors import GuestError, HarnessError
from deskgym.providers.sandbox import SandboxProvider

_SPEC = DesktopSpec(width=640, height=480, memory_mib=1024, disk_mib=1024, processes=512)


@cache
def _provider() -> SandboxProvider:
    return SandboxProvider()


def start() -> Desktop:
    """A new box, on this machine whichever provider the desktop is from. The caller closes it."""
    return _provider().start_bare(_SPEC)


@contextmanager
def our_fault(what: str) -> Iterator[None]:
    """A desktop's refusal counts against the agent. That of a server's box is the harness's own fault."""
    try:
        yield
    except GuestError as error:
        raise HarnessError(f"{what} failed: {error}") from error
