"""Commands that root runs as an ordinary user, each in a mount namespace of its own."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from deskgym.container.ids import COUNT, Ids, host_ids
from deskgym.image import recipe
from deskgym.image.store import Store

# The user can reach what is needed even below a private folder, and sees what is lent in place of what is there.
OPENED = """
for pair in $LENT; do mount --bind "${pair%=*}" "${pair#*=}"; done
for folder in $NEEDED; do mkdir -p "$SPARE$folder"; mount --bind "$folder" "$SPARE$folder"; done
for folder in $PRIVATE; do mount -t tmpfs -o mode=755 none "$folder"; done
for folder in $NEEDED; do mkdir -p "$folder"; mount --bind "$SPARE$folder" "$folder"; done
exec setpriv --reuid $USER --regid $USER --clear-groups "$@"
"""


class User:
    def __init__(self, home, variables, options):
        self.home, self._variables, self._options = home, variables, options
        self.lent = {}
        """By the path at which the user sees each."""

    def __call__(self, *command):
        command = ["unshare", "--mount", "sh", "-ec", OPENED, "sh", *self._options, *map(str, command)]
        lent = {"LENT": " ".join(f"{source}={target}" for target, source in self.lent.items())}
        return subprocess.run(command, cwd=self.home, env=self._variables | lent, capture_output=True, text=True)


@contextmanager
def ordinary_user(uid, *needed, options=()):
    """One with an empty home, who can reach Python and the `needed` folders. `options` go to setpriv."""
    needed = [Path(sys.base_prefix), *needed]
    private = {up for path in needed for up in path.parents if not up.stat().st_mode & 1}
    private = [path for path in private if not private & set(path.parents)]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home, tempfile.TemporaryDirectory(dir="/var/tmp") as spare:
        subprocess.run(["chown", f"{uid}:{uid}", home], check=True)
        variables = {"HOME": home, "PATH": "/usr/bin:/bin", "USER": str(uid), "SPARE": spare, "COLUMNS": "200"}
        variables |= {"NEEDED": " ".join(map(str, needed)), "PRIVATE": " ".join(map(str, private))}
        variables |= {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        yield User(Path(home), variables, options)


def lend_image(user, uid, provider):
    """Root's layers and its range of ids become the user's, since building another image takes minutes."""
    ours, cache = host_ids(), user.home / ".cache"
    (ranges := user.home / "ids").write_text(f"{uid}:{ours.uid}:{COUNT}\n")
    user.lent |= {"/etc/subuid": ranges, "/etc/subgid": ranges}
    store, below = Store(Ids(ours.uid, ours.gid, rootless=True)), []
    for layer, files in zip([recipe.BASE, *store.layers], provider._image.layers, strict=True):
        below.append(folder := cache / "deskgym/layers" / store._place(layer, below).name)
        (folder / "fs").mkdir(parents=True)
        (folder / "build").write_text(layer.name)
        user.lent[folder / "fs"] = files
    subprocess.run(["chown", "--recursive", f"{uid}:{uid}", cache], check=True)
