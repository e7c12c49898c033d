"""Which of the host's user and group ids stand for a container's."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from deskgym.core.errors import HostError

COUNT = 65536
# Above the ranges that useradd and systemd hand out, and below 2**31, which some programs mishandle.
_ROOT_BASE = 1_900_000_000


@dataclass(frozen=True)
class Ids:
    """The host's ids for root in a container. They belong to no account of the host, unless they are `single`."""

    uid: int
    gid: int
    rootless: bool
    single: bool = field(default=False, repr=False)
    """The user has no subordinate ids, so a container has only the user's own, and no root."""

    @property
    def base(self) -> int:
        """The same id as the keeper sees it. A rootless keeper is 0, and its subordinate ids start at 1."""
        return int(not self.single) if self.rootless else self.uid


def host_ids(etc: Path = Path("/etc")) -> Ids:
    """The ids for this user's containers."""
    if os.geteuid() == 0:
        return Ids(_ROOT_BASE, _ROOT_BASE, rootless=False)
    if lacking(etc):
        return Ids(os.geteuid(), os.getegid(), rootless=True, single=True)
    return Ids(_subordinate(etc / "subuid"), _subordinate(etc / "subgid"), rootless=True)


def lacking(etc: Path = Path("/etc")) -> str:
    """Why an ordinary user cannot have subordinate ids, with the fix. Empty if they can."""
    try:
        for table in ("subuid", "subgid"):
            _subordinate(etc / table)
    except HostError as error:
        return str(error)
    return "" if shutil.which("newuidmap") else "A system package is missing: run `sudo apt-get install uidmap`."


def _subordinate(table: Path) -> int:
    import pwd  # Absent on Windows, where the package must still import.

    uid = os.geteuid()
    try:
        name = pwd.getpwuid(uid).pw_name
    except KeyError:  # A user of a pod may have no account.
        name = str(uid)
    ranges = re.findall(r"^([^#:\s]+):(\d+):(\d+)\s*$", table.read_text() if table.exists() else "", re.MULTILINE)
    for owner, start, count in ranges:
        if owner in (name, str(uid)) and int(count) >= COUNT:
            return int(start)
    first = max((int(start) + int(count) for _, start, count in ranges), default=100_000)
    span = f"{first}-{first + COUNT - 1}"
    raise HostError(
        f"{name} has no range of {COUNT} subordinate ids in {table}: "
        f"run `sudo usermod --add-subuids {span} --add-subgids {span} {name}`."
    )
