"""`--agent replay`: the actions of a stored episode, played again."""

from collections.abc import Sequence

from pydantic import Field

from deskgym.agents.own import Briefing, EndEpisode, Options, OwnAgent, UserPath
from deskgym.agents.settings import AgentSettings
from deskgym.agents.users import refuse_model
from deskgym.core.actions import ActionLike, Wait
from deskgym.core.errors import Unavailable, UsageError
from deskgym.core.observation import Observation
from deskgym.runs.folder import episode_path
from deskgym.runs.records import Result
from deskgym.runs.stored import StoredRun


class ReplayOptions(Options):
    source: UserPath = Field(alias="from")


class ReplayAgent(OwnAgent[ReplayOptions]):
    """Elements are stored as the points that they had, so the screen must be of the same size."""

    schema = ReplayOptions

    def __init__(self, settings: AgentSettings) -> None:
        if "from" not in settings.options:
            raise UsageError("The agent 'replay' needs a run to play again: --set from=DIR.")
        super().__init__(settings)
        refuse_model(settings)
        self._folder = StoredRun(self.options.source)
        self._manifest = self._folder.manifest()

    def prepare(self, briefing: Briefing) -> None:
        desktop, run = self._manifest.settings.desktop, self._folder.path
        if briefing.screen != (desktop.width, desktop.height):
            raise UsageError(f"{run} was played with --screen {desktop.width}x{desktop.height}: give the same.")
        name = f"{episode_path(briefing.task, briefing.seed)}/result.json"
        if not self._folder.exists(name) or not (result := self._folder.read(name, Result)).final:
            raise Unavailable(f"{run} has no graded episode of this task and seed.")
        self._turns = iter([step.actions for step in self._folder.steps(result)[1:]])
        self._ending = "out-of-steps" if result.ending in ("done", "gave-up", "wrecked", None) else result.ending

    def step(self, observation: Observation) -> ActionLike | Sequence[ActionLike]:
        if (actions := next(self._turns, None)) is None:
            raise EndEpisode(self._ending, "The stored episode has no further turn.")
        return actions or Wait(seconds=0)
