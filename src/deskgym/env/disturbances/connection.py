"""A network that drops, and one that crawls."""

from deskgym.core.actions import Wait
from deskgym.env.disturbances.base import Disturbance

_NAMES = "/etc/nsswitch.conf"
_DELAY_SECONDS = 4
_THROTTLE = "while kill -STOP $0; do sleep 0.4; kill -CONT $0; sleep 0.2; done"


class NetworkDrop(Disturbance):
    """The task's services are cut off, open connections too. On the internet, names stop resolving."""

    blocking, turns = True, 3
    lacks = "The episode ended first, or the task uses no network."
    remedy = (Wait(seconds=0),) * 3

    def ready(self) -> bool:
        return bool(self.stage.scenario.services or self.stage.network)

    def fire(self) -> str:
        self.stage.hosting.set_offline(True)
        if self.stage.network:
            self.output("sed", "--in-place=.online", "s/^hosts:.*/hosts: files/", _NAMES, root=True)
        return f"The network dropped for {self.turns} turns."

    def lift(self) -> None:
        self.stage.hosting.set_offline(False)
        if self.stage.network:
            self.desktop.run(["mv", f"{_NAMES}.online", _NAMES], root=True)


class SlowLoading(Disturbance):
    """Sites answer late. In a task without any, the application in front gets a third of its time."""

    turns = 5
    lacks = "The episode ended first, or no application was in front."

    def ready(self) -> bool:
        self._throttle: int | None = None
        self._program = "" if self.stage.hosting.has_sites or not (front := self.front()) else self.process_of(front)
        return bool(self.stage.hosting.has_sites or self._program)

    def fire(self) -> str:
        if self._program:
            self._throttle = self.desktop.launch(["sh", "-c", _THROTTLE, self._program])
            return f"The application in front was slow for {self.turns} turns."
        self.stage.hosting.gateway.delay = _DELAY_SECONDS
        return f"Each request to a site took {_DELAY_SECONDS} s more, for {self.turns} turns."

    def lift(self) -> None:
        if self._throttle:  # Either may have ended already.
            self.desktop.run(["sh", "-c", "kill -KILL $0; kill -CONT $1", str(self._throttle), self._program])
        else:
            self.stage.hosting.gateway.delay = 0
