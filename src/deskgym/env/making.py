"""From the user's arguments to an environment."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium
from pydantic import ValidationError

from deskgym.core.desktop import DesktopSpec, Provider, Session
from deskgym.core.errors import UsageError
from deskgym.core.observation import ObservationType, Protocol
from deskgym.core.registry import DEFAULT_PROVIDER
from deskgym.core.selection import select
from deskgym.core.task import Task
from deskgym.core.validation import explain
from deskgym.env.environment import Environment
from deskgym.env.playing import Info
from deskgym.env.pool import Pool
from deskgym.env.rewards import Reward


def desktop_spec(screen: tuple[int, int], **limits: Any) -> DesktopSpec:
    """A `DesktopSpec` from the user's values."""
    try:
        return DesktopSpec(width=screen[0], height=screen[1], **limits)
    except ValidationError as error:
        raise UsageError(f"Bad desktop settings: {explain(error)}.") from None


def make(
    task: str | Path | Task,
    *,
    observation: ObservationType = "screenshot",
    provider: str | Provider = DEFAULT_PROVIDER,
    screen: tuple[int, int] = (1920, 1080),
    max_steps: int | None = None,
    strict_settle: bool = False,
    protocol: Protocol = "deskgym",
    disturb: str | Iterable[str] = (),
    user: str = "rule",
    network: bool = False,
    session: Session = "gnome",
    assets: str | Path | None = None,
    reward: Reward = "sparse",
    observe: str | Iterable[str] = (),
    allow: str | Iterable[str] = (),
    input_only: bool = False,
    pool: Pool | None = None,
    render_mode: str | None = None,
    **limits: int,
) -> Environment:
    """The environment for a task, a task's id or a task file. No desktop starts before `reset`.

    `limits` are `memory_mib`, `disk_mib` and `processes`.
    """
    if not isinstance(task, Task):
        tasks = select([str(task)], None if assets is None else Path(assets))
        if len(tasks) != 1:
            raise UsageError(f"{str(task)!r} names {len(tasks)} tasks, and an environment has one.")
        task = tasks[0]
    options: Info = {
        "observation": observation,
        "provider": provider,
        "max_steps": max_steps,
        "strict_settle": strict_settle,
        "protocol": protocol,
        "disturb": disturb if isinstance(disturb, str) else tuple(disturb),
        "reward": reward,
        "observe": observe if isinstance(observe, str) else tuple(observe),
        "allow": allow if isinstance(allow, str) else tuple(allow),
        "input_only": input_only,
        "pool": pool,
        "user": user,
        "render_mode": render_mode,
        "desktop": desktop_spec(screen, network=network, session=session, **limits),
    }
    environment = Environment(task, **options)
    # A clock is on the screen, so Gymnasium's checker must not expect the same pixels twice.
    environment.spec = gymnasium.envs.registration.EnvSpec(
        "deskgym/Task-v0",
        f"{Environment.__module__}:Environment",
        nondeterministic=True,
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"task": task, **options},
    )
    return environment
