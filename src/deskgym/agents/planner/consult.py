"""One question about the screen to one model. Nothing of earlier questions is sent again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from deskgym.agents.asking import Read, ask
from deskgym.agents.dialogue import LEAST_TREE_TOKENS
from deskgym.agents.frames import Frame
from deskgym.agents.overflow import Question
from deskgym.agents.planner.perception import View
from deskgym.agents.templating import Templates
from deskgym.agents.tokens import trim_rows
from deskgym.desktop.elements import table
from deskgym.models.messages import Message
from deskgym.models.model import Model


@dataclass
class Consultant:
    """`tree_tokens` stays lower after an overflow of the context, and the share of memory with it."""

    model: Model
    frame: Frame
    templates: Templates
    tree_tokens: int
    repairs: int

    def ask(
        self,
        purpose: str,
        view: View,
        read: Callable[[str], Read],
        recall: Callable[[int], Sequence[str]] = lambda _: (),
        **values: object,
    ) -> Read:
        """`recall` gives what is remembered, in at most so many characters."""
        picture = self.frame.picture(view.screenshot) if view.screenshot else None
        rows = table(self.frame.elements(view.elements)) if view.elements else ""

        def question() -> list[Message]:
            screen = {"scene": view.scene, "table": trim_rows(rows, self.tree_tokens), "screenshot": bool(picture)}
            known = {"memory": recall(self.tree_tokens), "units": self.frame.units}
            text = self.templates.render(f"planner_{purpose}", **screen, **known, **values)
            return [Message("user", [text, picture] if picture else [text])]

        def shrink() -> bool:
            self.tree_tokens, before = max(self.tree_tokens // 2, LEAST_TREE_TOKENS), self.tree_tokens
            return self.tree_tokens < before

        tree_tokens = self.tree_tokens

        def restore() -> None:
            self.tree_tokens = tree_tokens

        return ask(
            partial(self.model.chat, purpose=purpose),
            Question(question, shrink, restore),
            lambda reply: read(reply.text),
            templates=self.templates,
            repairs=self.repairs,
        )[1]
