"""`--agent demonstrator`: the scripted solution, with slips and their recovery, to be learned from."""

from collections import deque
from collections.abc import Sequence
from random import Random

from pydantic import Field

from deskgym.agents.own import Options, OwnAgent
from deskgym.agents.scripted import SolutionAgent
from deskgym.agents.settings import AgentSettings
from deskgym.agents.users import refuse_model
from deskgym.core.actions import ActionLike, Click, Press, Selector, Turns, Type
from deskgym.core.observation import Observation
from deskgym.core.task import Scenario
from deskgym.env.parsing import parse
from deskgym.models import journal

Turn = ActionLike | Sequence[ActionLike]
Detour = list[tuple[str, str, Turn]]
"""Each turn with its role, and the reason for it."""
_ESCAPE = Press(keys=("esc",))
_CLOCK_Y = 15


class DemonstratorOptions(Options):
    slips: float = Field(default=0.5, ge=0, le=1)
    """The share of episodes that have one."""


def _first(turn: Turn) -> object:
    return parse(turn)[0]


def _can_mistype(action: object) -> bool:
    return isinstance(action, Type) and len(action.text) > 2 and action.text[:2].isalnum()


def _names_its_target(action: object) -> bool:
    """Such a click does not depend on where the pointer or the focus is."""
    return isinstance(action, Click) and isinstance(action.target, Selector)


class Demonstrator(SolutionAgent, OwnAgent[DemonstratorOptions]):
    """A turn's notes say whether it is a `slip` or a `recovery`."""

    schema = DemonstratorOptions

    def __init__(self, settings: AgentSettings) -> None:
        OwnAgent.__init__(self, settings)
        refuse_model(settings)

    def study(self, scenario: Scenario) -> None:
        super().study(scenario)
        self._rng = Random(f"{self.briefing.task}:{self.briefing.seed}:slips")
        self._detour = deque[tuple[str, str, Turn]]()
        solution: Turns = scenario.solution or ()
        chances = [n for n, it in enumerate(map(_first, solution)) if _can_mistype(it) or _names_its_target(it)]
        slips = chances and self._rng.random() < self.options.slips
        self._due: int | None = self._rng.choice(chances) if slips else None
        self._played = 0

    def _slip(self, turn: Turn) -> Detour:
        """Nothing, if none can be undone for sure here."""
        action, *rest = parse(turn)
        if isinstance(action, Type) and _can_mistype(action):
            wrong = "".join(self._rng.choices("qxzj", k=2))
            erase = [Press(keys=("backspace",), count=len(wrong)), Type(text=action.text[1:]), *rest]
            return [
                ("slip", "", Type(text=action.text[0] + wrong)),
                ("recovery", f"I typed {wrong!r} by mistake.", erase),
            ]
        if not _names_its_target(action) or any("menu-item" in it.role and it.box for it in self.desktop.elements()):
            return []
        slips: list[tuple[Turn, str]] = [
            (Press(keys=("win",)), "the overview"),
            (Click(target=(self.desktop.size[0] // 2, _CLOCK_Y)), "the calendar"),
        ]
        slip, what = self._rng.choice(slips)
        return [("slip", "", slip), ("recovery", f"I opened {what} by mistake.", _ESCAPE), ("", "", turn)]

    def step(self, observation: Observation) -> Turn:
        role, reason = "", ""
        if observation["error"] or self.remedies:
            role, reason = "recovery" * (not observation["error"]), "Something is in the way, and has to be cleared."
            turn = super().step(observation)
        else:
            if not self._detour:
                turn, self._played = super().step(observation), self._played + 1
                if self._due is not None and self._played > self._due and (detour := self._slip(turn)):
                    self._detour, self._due = deque(detour), None
            if self._detour:
                role, reason, turn = self._detour.popleft()
        if role:
            journal.current().note(role, reason)
        return turn
