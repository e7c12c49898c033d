"""Stops a run whose agent is broken, before it has spent hours on scores of 0."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from deskgym.core.errors import UsageError
from deskgym.core.grade import Ending

FIRST_EPISODES = 5
Episode = TypeVar("Episode", bound=Hashable)


class CrashWatch(Generic[Episode]):
    """Watches the first episodes that get a grade.

    They count in the order in which they start. Crashes are quick, so with many workers they would finish first.
    """

    def __init__(self, agent: str, episodes: Iterable[Episode]) -> None:
        self._agent, self._episodes = agent, iter(episodes)
        self._next = next(self._episodes, None)
        self._crashed: dict[Episode, bool] = {}
        """Of the episodes that have finished ahead of their turn."""
        self._crashes, self._traceback = 0, ""

    def add(self, episode: Episode, ending: Ending | None, traceback: str) -> None:
        """Note a finished episode. Its `ending` is None if it has no grade.

        Raises `UsageError` if the first episodes have all crashed.
        """
        if ending not in (None, "crashed"):
            self._next = None
        if self._next is None:
            return
        if ending:
            self._traceback = traceback
        self._crashed[episode] = ending is not None
        while self._next is not None and self._next in self._crashed:
            self._crashes += self._crashed.pop(self._next)
            self._next = next(self._episodes, None)
        if self._crashes >= FIRST_EPISODES:
            raise UsageError(
                f"The agent {self._agent!r} crashed in each of the first {self._crashes} episodes, so the run stops. "
                f"Those keep their grades. Mend the agent, and start a run in a new folder.\n{self._traceback.rstrip()}"
            )
