"""Agents of a user's own, for `--agent sample_agents:Name`."""

import os
import signal
import threading
from pathlib import Path

from helpers import descendants

from deskgym import BaseAgent, HarnessError


class Writer(BaseAgent):
    def reset(self, instruction):
        code = f"print({instruction.split()[1]!r}, end='', file=open('note.txt', 'w'), flush=True)"
        self.turns = iter(["type('\ud800')", {"odd": {1, 2}}, [code, "press('shift')"], "DONE"])

    def step(self, observation):
        return next(self.turns)


class HasAnOutage(BaseAgent):
    def step(self, observation):
        raise HarnessError("No model answers.")


class LosesItsDesktopOnce(Writer):
    lost = False

    def step(self, observation):
        if not LosesItsDesktopOnce.lost:
            LosesItsDesktopOnce.lost = True
            os.kill(next(pid for pid, line in descendants(os.getpid()).items() if "init.py" in line), signal.SIGKILL)
        return super().step(observation)


class HangsInItsSecondEpisode(Writer):
    episodes = 0

    def reset(self, instruction):
        super().reset(instruction)
        HangsInItsSecondEpisode.episodes += 1
        if self.episodes == 2 and "HANG_MARK" in os.environ:
            Path(os.environ["HANG_MARK"]).touch()
            threading.Event().wait()


class NeedsArguments(Writer):
    def __init__(self, key):
        self.key = key
