"""Episodes as chats for supervised tuning: an example for each turn, whose last message is what to learn."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from deskgym.agents.dialogue import Dialogue, Seen
from deskgym.agents.prompt.agent import PromptOptions, system_prompt
from deskgym.agents.templating import our_templates
from deskgym.core.actions import Action, Ask, Click, Code, Done, Fail, Press, Selector, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled
from deskgym.models.messages import Picture
from deskgym.training.data.episodes import Call, Episode, Json, Turn

Keep = Callable[[bytes], str]
"""Stores a picture, and returns its path."""


def _caption(action: Action) -> str:
    match action:
        case Click(target=Selector(name=str(name))):
            return f"Click {name!r}."
        case Type(text=text):
            return f"Type {text[:60]!r}." if len(text) <= 60 else "Type the text."
        case Press(keys=keys):
            return f"Press {'+'.join(keys)}."
        case Wait():
            return "Wait for the screen."
        case Done() | Fail():
            return "The task is done." if isinstance(action, Done) else "The task cannot be done."
    return ""


def _scripted(turn: Turn) -> str:
    """A script has no thoughts, so this only says in words what it does."""
    assert turn.done
    words = [str(each) for each in turn.done.notes.get("recovery", ())]
    with suppress(ActionError):  # It is stored as it was given.
        words += map(_caption, parse(turn.done.turn))
    return " ".join(dict.fromkeys(filter(None, words)))


def _block(action: Action, *, code: bool) -> str:
    if action in (Done(), Fail()) or (code and isinstance(action, Done | Fail | Wait)):
        return action.type.upper()
    if isinstance(action, Ask):
        return f"ASK: {action.question}"
    # What a script waits for is not on the screen yet, so a model could not name it.
    return "wait(1)" if isinstance(action, Wait) and (action.element or action.window) else spelled(action)


def _said(turn: Turn, call: Call | None, *, code: bool) -> str:
    assert turn.done
    reply = call.reply if call else turn.done.notes.get("response", [None])[0]  # As OSWorld's results keep it.
    thought = reply.partition("```")[0].strip() if isinstance(reply, str) else _scripted(turn)
    return "\n".join([thought, *(f"```\n{_block(action, code=code)}\n```" for action in turn.actions)]).strip()


def _message(role: str, parts: list[str | bytes], images: list[str], keep: Keep) -> Json:
    images += [keep(part) for part in parts if isinstance(part, bytes)]
    content = [{"type": "text", "text": it} if isinstance(it, str) else {"type": "image", "text": None} for it in parts]
    return {"role": role, "content": content, "reasoning_content": "", "weight": 0}


def _as_sent(episode: Episode, call: Call) -> list[tuple[str, list[str | bytes]]] | None:
    """The messages of a plain chat completion, if the call was one."""
    if not call.answer or call.answer.get("tool_calls"):
        return None
    asked: list[tuple[str, list[str | bytes]]] = []
    for message in call.messages:
        if isinstance(content := message.content, str):
            asked.append((message.role, [content]))
        else:
            asked.append((message.role, [episode.read(it.image) if it.text is None else it.text for it in content]))
    return [*asked, ("assistant", [call.reply or ""])]


def examples(episode: Episode, keep: Keep) -> Iterator[Json]:
    """A model's own chat is kept as it was sent. Any other player's turns are put in the words of the agent `prompt`.

    A slip, a turn that failed and one whose screen was not kept appear only as history.
    """
    manifest, turns, defaults = episode.run.manifest, episode.turns(), PromptOptions()
    settings = manifest.settings.for_task(manifest.tasks[episode.result.task].input_only)
    code = any(isinstance(action, Code) for turn in turns for action in turn.actions)
    screen = settings.desktop.width, settings.desktop.height
    system = system_prompt(
        our_templates(), settings, "pyautogui" if code else "elements", screen, episode.result.instruction
    )
    dialogue = Dialogue(our_templates(), "prompt_turn", defaults.history, defaults.tree_tokens, 0)
    past: list[tuple[Seen, str]] = []
    for turn in turns[:-1]:
        step, screenshot = turn.seen, episode.part(turn.seen, "screenshot")
        call = next((it for it in reversed(episode.calls(turn)) if it.purpose == "act"), None)
        seen = Seen(
            picture=Picture(screenshot) if screenshot else None,
            table=episode.table(step),
            error=step.error,
            marked=settings.observation == "som",
            reply=step.question.reply if step.question else "",
            more=our_templates().render("prompt_more", output=step.output, events=step.system_events),
        )
        said = _said(turn, call, code=code)
        sent = _as_sent(episode, call) if call else None
        speakable = sent or not code or all(isinstance(it, Code | Wait | Ask | Done | Fail) for it in turn.actions)
        sound = turn.done and turn.actions and not turn.done.error and turn.role != "slip"
        if sound and speakable and (screenshot or seen.table):
            chat = sent or [
                *(
                    (it.role, [part if isinstance(part, str) else part.data for part in it.parts])
                    for it in dialogue.messages(system, past, seen)
                ),
                ("assistant", [said]),
            ]
            images: list[str] = []
            messages = [_message(role, parts, images, keep) for role, parts in chat]
            messages[-1] |= {"reasoning_content": call.reasoning if call else "", "weight": 1}
            example = {"step": step.number, "role": turn.role, "player": episode.run.player}
            given = {key: value for key, value in call.tokens.items() if value} if call and sent else {}
            yield episode.about | example | {"messages": messages, "images": images} | given
        past = [*past[-defaults.history :], (seen, said)]
