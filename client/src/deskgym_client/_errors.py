"""The errors of deskgym, under the same names."""


class DeskgymError(Exception):
    pass


class UsageError(DeskgymError):
    """A name, a value or the token is wrong."""


class Unavailable(DeskgymError):
    """The task needs what the server lacks."""


class ResetNeeded(DeskgymError):
    """No episode is under way."""


class HarnessError(DeskgymError):
    """The server or the way to it failed. The episode has no score, and `reset` starts another."""

    phase = ""


class DesktopLost(HarnessError):
    """It was killed from outside, or its lease has ended."""


class Diverged(HarnessError):
    """A replay did not lead to the snapshot's state."""


class ServerFull(HarnessError):
    """It stayed full for longer than the client was to wait."""
