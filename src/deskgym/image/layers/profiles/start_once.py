"""Starts each application, maximises its window, lets it finish starting, and closes it as a user would."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Command, part of its main window's title, and a pattern for the processes that must be gone afterwards.
APPLICATIONS = [
    ("libreoffice --calc", "LibreOffice Calc", "soffice.bin"),
    ("libreoffice --writer", "LibreOffice Writer", "soffice.bin"),
    ("libreoffice --impress", "LibreOffice Impress", "soffice.bin"),
    ("google-chrome", "Google Chrome", "^chrom(e|ium)$"),
    ("firefox-esr", "Mozilla Firefox", "firefox-esr"),
    ("thunderbird", "Mozilla Thunderbird", "thunderbird"),
    ("gimp", "GNU Image Manipulation Program", "gimp"),
    ("vlc", "VLC media player", "vlc"),
    ("code", "Visual Studio Code", "^(code|chromium)$"),
]


def wmctrl(*arguments: str) -> str:
    # It fails if a window closes while it is being listed; callers ask again.
    return subprocess.run(["wmctrl", *arguments], capture_output=True, text=True, check=False).stdout


def wait(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Timed out waiting for {what}. The windows:\n{wmctrl('-l')}")
        time.sleep(0.1)


def idle() -> bool:
    for _ in range(10):
        states = subprocess.run(["ps", "-eLo", "state=,comm="], capture_output=True, text=True, check=True)
        if any(line[0] in "RD" and line.split()[1] != "ps" for line in states.stdout.splitlines()):
            return False
        time.sleep(0.05)
    return True


def start_once(command: str, title: str, process: str) -> None:
    print(command, flush=True)
    subprocess.Popen(command.split(), cwd=Path.home(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait(lambda: title in wmctrl("-l"), f"the window of {command}")
    wait(idle, f"{command} to finish starting")
    wmctrl("-r", title, "-b", "add,maximized_vert,maximized_horz")
    wait(idle, f"{command} to be maximised")
    if len(windows := wmctrl("-l").splitlines()) > 1:
        sys.exit(f"{command} shows a dialog at its start: {windows}")
    wmctrl("-c", title)
    alive = ["pgrep", "--runstates", "R,S,D", process]
    wait(lambda: not subprocess.run(alive, capture_output=True, check=False).stdout, f"{command} to end")


for number, application in enumerate(APPLICATIONS, start=1):
    start_once(*application)
    print(f"progress::{100 * number // len(APPLICATIONS)}", flush=True)
