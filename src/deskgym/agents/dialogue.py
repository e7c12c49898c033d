"""A chat in which each turn is an observation and a reply, and only the last few are sent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from deskgym.agents.asking import Read, ask
from deskgym.agents.overflow import Question, Send
from deskgym.agents.templating import Templates
from deskgym.agents.tokens import trim_rows
from deskgym.models.messages import Message, Picture, Reply

LEAST_TREE_TOKENS = 250


@dataclass(frozen=True)
class Seen:
    """An observation, made ready for a model."""

    picture: Picture | None
    table: str = ""
    error: str = ""
    marked: bool = False
    """Marks are numbered anew in each turn, so only the current turn's table is sent."""
    reply: str = ""
    more: str = ""
    """Output and system events."""
    frames: Sequence[Picture] = ()


Turn = tuple[Seen, str]


@dataclass
class Dialogue:
    """After an overflow of the context, `history` and then `tree_tokens` stay lower."""

    templates: Templates
    template: str
    history: int
    tree_tokens: int
    repairs: int
    replies: list[str] = field(default_factory=list)
    """All that the user has answered, which must outlast the turns that are sent."""

    def _shown(self, seen: Seen, opening: str) -> Message:
        table = trim_rows(seen.table, self.tree_tokens)
        values = {"screenshot": bool(seen.picture), "marked": seen.marked, "table": table, "error": seen.error}
        reply = seen.reply and self.templates.render("user_reply", reply=seen.reply)
        parts = opening, reply, seen.more, *seen.frames, self.templates.render(self.template, **values), seen.picture
        return Message("user", [part for part in parts if part])

    def messages(self, system: str, past: Sequence[Turn], seen: Seen, start: str = "") -> list[Message]:
        messages = [Message("system", [system])] * bool(system)
        for earlier, said in past[len(past) - min(self.history, len(past)) :]:
            shown = replace(earlier, table="" if earlier.marked else earlier.table, frames=())
            messages += [self._shown(shown, start), Message("assistant", [said or "No valid action"])]
            start = ""
        return [*messages, self._shown(seen, start)]

    def answer(
        self,
        send: Send,
        read: Callable[[Reply], Read],
        system: str,
        past: Sequence[Turn],
        seen: Seen,
        opening: Callable[[int], str] = lambda _: "",
    ) -> tuple[Reply, Read]:
        """`opening` gives the start of the first user message, from the number of turns that are sent."""

        earlier_replies = self.replies and self.templates.render("user_replies", replies=self.replies)
        self.replies = list(dict.fromkeys([*self.replies, seen.reply])) if seen.reply else self.replies

        def question() -> list[Message]:
            start = opening(min(self.history, len(past)))
            return self.messages(system, past, seen, "\n\n".join(filter(None, [start, earlier_replies or ""])))

        def shrink() -> bool:
            if past and self.history:
                self.history = min(self.history, len(past)) // 2
            elif seen.table and self.tree_tokens > LEAST_TREE_TOKENS:
                self.tree_tokens = min(self.tree_tokens, len(seen.table) // 2) // 2
            else:
                return False
            return True

        sizes = self.history, self.tree_tokens

        def restore() -> None:
            self.history, self.tree_tokens = sizes

        return ask(send, Question(question, shrink, restore), read, templates=self.templates, repairs=self.repairs)
