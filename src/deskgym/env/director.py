"""All that goes on between an agent's turns: checkpoints are read, events fire, and the user answers."""

from deskgym.core.desktop import Desktop
from deskgym.core.errors import DesktopLost, HarnessError, HostError, SessionWrecked, during
from deskgym.core.history import Happening, History, Question, Turnover
from deskgym.core.story import Event
from deskgym.core.task import Scenario
from deskgym.env.disturbances.schedule import Schedule
from deskgym.env.progress import Progress
from deskgym.env.user import User


class Director:
    def __init__(self, scenario: Scenario, desktop: Desktop, user: User, schedule: Schedule) -> None:
        self._scenario, self._desktop, self._user, self.schedule = scenario, desktop, user, schedule
        self._progress = Progress(scenario, desktop)
        self._waiting = list(scenario.events)
        self._turnovers: list[Turnover] = []
        self._questions: list[Question] = []
        self._told: list[Happening] = []

    @property
    def reached(self) -> set[str]:
        return self._progress.reached

    def answer(self, step: int, question: str, answered: Question | None = None) -> Question:
        """In a replay it has been `answered`, and a model or a person is not asked again."""
        if answered:
            self._questions.append(answered)
            return answered
        question = question.encode(errors="replace").decode()  # It is stored, and may hold a lone surrogate.
        with during("user"):
            reply, topics = self._user(self._scenario, question)
        self._questions.append(Question(step=step, text=question, reply=reply, topics=tuple(topics)))
        return self._questions[-1]

    def read(self, step: int) -> dict[str, list[str]]:
        """The checkpoints that this turn reached and lost."""
        with during("grade"):
            self._turnovers += (changes := self._progress.read(step))
        return {
            key: [it.checkpoint for it in changes if it.reached == (key == "reached")] for key in ("reached", "lost")
        }

    def _due(self, event: Event, step: int) -> bool:
        by_step = event.step is not None and step >= event.step
        return by_step or event.after in self._progress.reached or bool(event.when and event.when(self._desktop))

    def _tried(self, event: Event, step: int) -> Happening | None:
        """Fire the event if it is due. One that the agent has made impossible has no step."""
        try:
            if not self._due(event, step):
                return None
            event.fire(self._desktop)
        except Exception as error:  # noqa: BLE001 - raised again unless it is the agent's doing
            return Happening(name=event.name, kind="story", step=None, detail=self.schedule.tampering.blame(error))
        return Happening(name=event.name, kind="story", step=step)

    def advance(self, step: int) -> list[Happening]:
        """Fire what is due. A failure is the harness's, unless the agent has wrecked or tampered with its desktop."""
        fired, subject = [], "A disturbance"
        try:
            fired += self.schedule.advance(step)
            for event in list(self._waiting):
                subject = f"The event {event.name!r}"
                if happening := self._tried(event, step):
                    self._waiting.remove(event)
                    self._told.append(happening)
                    fired += [] if happening.step is None else [happening]
        except SessionWrecked:
            raise
        except Exception as error:
            with during("event"):
                raise _failure(subject, step, error) from error
        return fired

    @property
    def history(self) -> History:
        unfired = (Happening(name=event.name, kind="story", step=None) for event in self._waiting)
        events = (*self._told, *unfired, *self.schedule.log())
        return History(checkpoints=tuple(self._turnovers), questions=tuple(self._questions), events=events)


def _failure(subject: str, step: int, error: Exception) -> Exception:
    kind = type(error) if isinstance(error, HostError | DesktopLost) else HarnessError
    return kind(f"{subject} failed to fire at step {step}: {type(error).__name__}: {error}")
