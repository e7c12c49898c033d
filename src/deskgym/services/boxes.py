"""Boxes: containers of the image without a graphical session, which the agent has never touched.

Servers that parse the agent's requests run in one, and so do the agent's programs when they are graded.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from deskgym.core.desktop import Desktop, DesktopSpec
from deskgym.core.errors import GuestError, HarnessError
from deskgym.desktop import clock
from deskgym.providers import local_provider
from deskgym.providers.containers import ContainerProvider

BOX = DesktopSpec(width=640, height=480, memory_mib=1024, disk_mib=1024, processes=512)


@cache
def _provider() -> ContainerProvider:
    return local_provider()


def start(beside: Desktop | None = None) -> Desktop:
    """A new box, where the desktop runs if that has our image, and else on this machine. The caller closes it.

    It has the desktop's date and time.
    """
    box: Desktop = (getattr(beside, "start_box", None) or _provider().start_bare)(BOX)
    if desktop_clock := clock.clock_of(beside):
        try:
            clock.set_clock(box, desktop_clock.now())
        except BaseException:
            box.close()
            raise
    return box


@contextmanager
def our_fault(what: str) -> Iterator[None]:
    """A desktop's refusal counts against the agent. That of a server's box is the harness's own fault."""
    try:
        yield
    except GuestError as error:
        raise HarnessError(f"{what} failed: {error}") from error
