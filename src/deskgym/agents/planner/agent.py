"""`--agent planner`"""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

from deskgym.agents.asking import Read
from deskgym.agents.frames import Coordinates, family_of, frame_for
from deskgym.agents.own import ModelAgent
from deskgym.agents.planner import forms, grounding, perception
from deskgym.agents.planner.consult import Consultant
from deskgym.agents.planner.memory import Memory
from deskgym.agents.planner.options import PlannerOptions
from deskgym.agents.planner.perception import View
from deskgym.agents.planner.skills import Library
from deskgym.agents.planner.watch import Watch
from deskgym.agents.prompt.replies import element_actions, on_screen
from deskgym.agents.settings import AgentSettings
from deskgym.core.actions import Action, Done, Fail, Wait
from deskgym.core.errors import ActionError, UsageError
from deskgym.core.observation import Observation
from deskgym.env.parsing import parse
from deskgym.models import journal
from deskgym.models.endpoints import locate
from deskgym.models.messages import Sampling
from deskgym.models.model import Model

_ROUNDS = 4
"""How often a turn may plan or pass a sub-goal without acting, so that a limit on turns also limits calls."""


class PlannerAgent(ModelAgent[PlannerOptions]):
    """In each turn it judges what the last one did, plans again if that went wrong, and acts on the first sub-goal."""

    schema = PlannerOptions
    observations = ("screenshot_a11y_tree", "screenshot", "a11y_tree")

    def __init__(self, settings: AgentSettings) -> None:
        super().__init__(settings)
        options, kind = self.options, settings.observation
        self._ocr = options.ocr and options.elements and kind != "a11y_tree"
        if self._ocr and not find_spec("rapidocr"):
            raise UsageError("The planner's OCR needs an extra: pip install 'deskgym[ocr]', or give --set ocr=off.")
        if not ((options.pixels and kind != "a11y_tree") or (options.elements and kind != "screenshot") or self._ocr):
            raise UsageError(f"With these options the planner would see nothing of the observation {kind}.")
        self._library = Library.read(options.skills) if options.skills else Library()
        self._pointing = Model(locate(options.grounder), Sampling()) if options.grounder else self.model

    def sources(self) -> dict[str, str]:
        return super().sources() | {"skills": hashlib.sha256(self._library.model_dump_json().encode()).hexdigest()[:12]}

    def _consultant(self, model: Model, coordinates: Coordinates) -> Consultant:
        frame = frame_for(family_of(model.endpoint), self.desktop.size, self.options.scale, coordinates)
        return Consultant(model, frame, self.templates, self.options.tree_tokens, self.options.repairs)

    def reset(self, instruction: str) -> None:
        options, self.instruction = self.options, instruction
        self._thinker = self._consultant(self.model, options.coordinates)
        grounder = self._consultant(self._pointing, options.grounder_coordinates) if options.grounder else self._thinker
        self._grounder = grounder if options.grounding else None
        self._library = self._library if options.same_task else self._library.without(self.briefing.task)
        self._memory, self._watch = Memory(), Watch()
        self._goals = [] if options.plan else [forms.Subgoal(goal=instruction[:5000], expect="The task is done.")]
        self._reached: list[str] = []
        self._recent: list[str] = []
        self._steps: list[str] = []
        """Those taken towards the first sub-goal."""
        self._planned = self._due = False
        self._problem = self._answer = ""

    def step(self, observation: Observation) -> Sequence[Action]:
        view = self._perceive(observation)
        if (reply := observation["reply"]) and reply not in self.instruction:
            self.instruction += f"\n{self.templates.render('user_reply', reply=reply)}"
        self._review(view, observation["error"])
        for _ in range(_ROUNDS):
            if self.options.plan and (self._problem or not self._goals) and (ending := self._plan(view)):
                return [ending]
            if actions := self._advance(view):
                break
        actions = actions or [Wait(seconds=0)]
        self._watch.did(actions)
        self._memory.did(actions)
        return actions

    def _perceive(self, observation: Observation) -> View:
        options, tree = self.options, observation.get("elements", ())
        bare = self.desktop.screenshot(cursor=False) if "screenshot" in observation else None
        self._watch.see(tree, bare)
        self._memory.see(tree)
        elements = perception.with_ocr(tree, bare) if self._ocr and bare else tree if options.elements else ()
        scene = list(perception.scene(tree)) if options.scene else []
        journal.current().note("scene", scene)
        return View(observation.get("screenshot") if options.pixels else None, elements, scene)

    def _ask(self, purpose: str, view: View, read: Callable[[str], Read]) -> Read:
        topic = self._goals[0].goal if self._goals and purpose != "plan" else self.instruction
        return self._thinker.ask(
            purpose,
            view,
            read,
            partial(self._memory.recall, topic) if self.options.memory else lambda _: (),
            instruction=self.instruction,
            password=self.briefing.password,
            options=self.options,
            goals=self._goals,
            reached=self._reached[-max(self.options.history, 1) * 3 :],
            recent=self._recent[len(self._recent) - min(self.options.history, len(self._recent)) :],
            skills=self._library.nearest(topic),
            problem=self._problem,
        )

    def _trouble(self, problem: str) -> None:
        """Without replanning, the plan is followed whatever happens."""
        journal.current().note("problem", problem)
        self._recent.append(f"Problem: {problem}")
        if self.options.replan:
            self._problem, self._steps = problem, []
        elif self.options.plan:
            self._goals, self._steps = self._goals[1:], []

    def _review(self, view: View, error: str) -> None:
        due, self._due = self._due, False
        if not self.options.replan:
            problem = ""
        elif error:
            problem = f"The last action failed: {error}"
        elif self._watch.loops():
            problem = "The same actions were done on the same screen three times. Find another way."
        else:
            unchanged = "The last actions did not change the screen. " * self._watch.unchanged
            problem = (missed := self._missed(view)) and unchanged + missed if due else unchanged.strip()
        if problem:
            self._trouble(problem)
        elif due:
            self._reach()

    def _missed(self, view: View) -> str:
        """Why the first sub-goal's effect has not come, or nothing. Text that was there before proves nothing."""
        goal = self._goals[0]
        if view.elements and goal.shows and not view.shows(goal.shows):
            why = f"{goal.shows!r} is not on the screen."
        elif view.elements and goal.gone and view.shows(goal.gone):
            why = f"{goal.gone!r} is still on the screen."
        else:
            if view.elements and (goal.shows or goal.gone) and not self._watch.unchanged:
                return ""
            if (verdict := self._ask("check", view, partial(forms.read, form=forms.Verdict))).met:
                return ""
            why = verdict.why[:500]
        return f"The sub-goal {goal.goal!r} did not have its effect ({goal.expect}). {why}".strip()

    def _reach(self) -> None:
        goal, self._goals = self._goals[0].goal, self._goals[1:]
        journal.current().note("reached", {"goal": goal, "steps": self._steps})
        self._reached.append(goal)
        self._steps = []

    def _plan(self, view: View) -> Action | None:
        """The action that ends the episode, if there is nothing left to do."""
        if self._planned and not self.options.replan:
            return Done(answer=self._answer)
        plan = self._ask("plan", view, partial(forms.read, form=forms.Plan))
        journal.current().note("plan", {"because": self._problem, **plan.model_dump(exclude_none=True)})
        self._memory.learn(plan.findings)
        self._goals, self._planned, self._problem = plan.subgoals, True, ""
        if plan.infeasible:
            return Fail(reason=plan.infeasible[:10_000])
        return None if plan.subgoals else Done(answer=plan.answer or self._answer)

    def _read_step(self, text: str) -> tuple[forms.Step, list[Action]]:
        step = forms.read(text, forms.Step)
        if step.status == "stuck" or (step.status == "last" and not step.actions):
            return step, []
        actions = parse([element_actions(each) for each in step.actions])
        if any(isinstance(action, Done | Fail) for action in actions):
            raise ActionError("Say that with the status, not with an action.")
        if any(map(grounding.targets, actions[1:])):
            raise ActionError("Only the first action may name a target, since the screen changes.")
        return step, [on_screen(action, self._thinker.frame, ()) for action in actions]

    def _advance(self, view: View) -> list[Action]:
        """The next actions for the first sub-goal. None, if it is reached already or cannot be."""
        step, actions = self._ask("act", view, self._read_step)
        self._memory.learn(step.findings)
        self._problem, self._answer = "", step.answer or self._answer
        if not actions and not self.options.plan:
            return [Fail(reason=step.thought[:10_000]) if step.status == "stuck" else Done(answer=self._answer)]
        if step.status == "stuck":
            self._trouble(f"The sub-goal {self._goals[0].goal!r} cannot be reached from here. {step.thought[:500]}")
        elif not actions and self.options.replan and (missed := self._missed(view)):
            self._trouble(missed)
        elif not actions:
            self._reach()
        else:
            try:
                actions[0] = grounding.ground(actions[0], view, self._grounder, self._goals[0].goal)
            except grounding.NotFound as absent:
                self._trouble(str(absent)[:1000])
                return []
            self._steps += step.actions
            self._recent.append("; ".join(step.actions)[:500])
            self._due = self.options.plan and step.status == "last"
        return actions
