"""What `deskgym serve` has to give."""

from collections.abc import Sequence

from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.core.errors import UsageError, nearest
from deskgym.core.task import Task
from deskgym.env.environment import Environment
from deskgym.env.making import make
from deskgym.env.pool import Pool
from deskgym.providers import extended_images
from deskgym.serve.seats import NotFound, Seats
from deskgym.serve.wire import Options


class Offer:
    """`limits` holds the most that a desktop gets, and whether it may have the network."""

    def __init__(
        self,
        tasks: Sequence[Task],
        provider: Provider,
        *,
        desktops: int,
        warm: int = 0,
        lease: float = 60,
        limits: DesktopSpec | None = None,
    ) -> None:
        self.tasks, self.provider, self.limits = {task.id: task for task in tasks}, provider, limits or DesktopSpec()
        self.image = provider.prepare()
        extended_images(tasks, provider)
        self.pool, self.seats = Pool(warm), Seats(desktops, lease)

    def environment(self, task: str, options: Options) -> Environment:
        """A client names a task by its id alone: a path would run its code here."""
        if task not in self.tasks:
            raise NotFound(f"The server has no task {task!r}.{nearest(task, self.tasks)}")
        limits = self.limits.model_dump(exclude={"width", "height"})
        return make(self.tasks[task], provider=self.provider, pool=self.pool, **limits, **options.model_dump())

    def permit(self, spec: DesktopSpec) -> None:
        for name, limit in self.limits.model_dump(exclude={"width", "height", "session"}).items():
            if getattr(spec, name) > limit:
                raise UsageError(f"The server gives desktops with {name} = {limit}, and no more.")

    def close(self) -> None:
        self.seats.close()
        self.pool.close()
