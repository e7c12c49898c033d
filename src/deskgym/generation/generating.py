"""The conversation in which a model proposes a task and mends it."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import yaml
from jinja2 import StrictUndefined, Template

from deskgym.agents.templating import Templates
from deskgym.core.desktop import DesktopSpec, Provider
from deskgym.core.errors import UsageError
from deskgym.core.selection import select
from deskgym.core.task import Task
from deskgym.generation import rules
from deskgym.models.messages import Message, Picture
from deskgym.models.model import Model
from deskgym.reports.files import save
from deskgym.verify.proofs import prove
from deskgym.verify.trials import Trial

_OFFICE = "Start files are text, such as CSV or flat ODF; `soffice --headless --convert-to` in config makes others."
_HINTS = {
    "calc": f"That is LibreOffice Calc 7.4. A cell is an element, named as 'B2'. {_OFFICE}",
    "writer": f"That is LibreOffice Writer 7.4. {_OFFICE}",
    "impress": f"That is LibreOffice Impress 7.4. {_OFFICE}",
    "chromium": "Its command is google-chrome, and its profile is in ~/.config/google-chrome. Pages are local files.",
    "gimp": "It is version 2.10. python3 has Pillow, to make and check pictures.",
    "vlc": "Its settings are in ~/.config/vlc/vlcrc. ffmpeg and ffprobe can make and check media.",
    "thunderbird": "Its command is thunderbird. It has no account at first.",
    "vscode": "Its command is code, and its settings are in ~/.config/Code/User/settings.json.",
    "files": "That is GNOME Files, whose command is nautilus.",
    "terminal": "hotkey('ctrl', 'alt', 't') opens it, and its title holds 'user@'.",
}
_MAX_KNOWN, _MAX_FAULTS = 50, 6
_BLOCK = re.compile(r"^```\w*[ \t]*\r?\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Verdict:
    """On one proposal. It has been kept, or it has faults."""

    file: Path | None = None
    faults: tuple[str, ...] = ()
    screen: bytes | None = None


def _fault(trial: Trial) -> str:
    about = "Doing nothing" if trial.name == "noop" else f"{trial.name} {trial.case}".strip()
    return f"{about}: {trial.reason}"[:1000]


class Generator:
    def __init__(
        self, application: str, idea: str, model: Model, provider: Provider, out: Path, *, pictures: bool
    ) -> None:
        if not (domain := "-".join(re.findall("[a-z0-9]+", application.lower()))[:40]):
            raise UsageError(f"Name an application, such as {', '.join(_HINTS)}.")
        if out.exists() and not out.is_dir():
            raise UsageError(f"{out} is not a folder.")
        self._application, self._domain, self._idea = application, domain, idea
        self._model, self._provider, self._out, self._pictures = model, provider, out, pictures
        earlier = select(map(str, sorted(out.glob("[!_.]*.yaml"))), refused=[])
        self._known = [task.scenario(0).instruction for task in earlier]

    def _brief(self) -> str:
        source = files(__package__).joinpath("brief.jinja").read_text("utf-8")
        template: Template = Template(source, undefined=StrictUndefined, trim_blocks=True)
        return template.render(
            application=self._application,
            hint=_HINTS.get(self._domain, ""),
            idea=self._idea,
            turns=rules.MAX_TURNS,
            actions=Templates().render("action_list").rpartition("\n")[0],
            known=self._known[-_MAX_KNOWN:],
        )

    def _drafted(self, reply: str, draft: Path) -> tuple[Task, Path]:
        """Leaves in `draft` the file as it would be kept."""
        if not (block := _BLOCK.search(reply)):
            raise UsageError("The reply has no fenced block.")
        save(draft, block[1])
        raw = rules.proposal(draft)
        if (target := self._out / f"{(name := raw.pop('name'))}.yaml").exists():
            raise UsageError(f"There is a task called {name} already.")
        if str(raw.get("instruction")).casefold().split() in (each.casefold().split() for each in self._known):
            raise UsageError("There is a task with this instruction already.")
        head = {"id": f"generated/{self._domain}/{name}", "domain": self._domain, "tags": ["generated"]}
        save(
            draft,
            yaml.safe_dump(head | {"_model": self._model.endpoint.name} | raw, sort_keys=False, allow_unicode=True),
        )
        return rules.provable(draft), target

    def _judged(self, reply: str) -> Verdict:
        with tempfile.TemporaryDirectory(prefix="deskgym-") as scratch:
            try:
                task, target = self._drafted(reply, draft := Path(scratch, "task.yaml"))
                proof = prove(task, 0, self._provider, DesktopSpec(), Path(scratch))
            except UsageError as refusal:
                return Verdict(faults=(str(refusal).replace(str(Path(scratch, "task.yaml")), "The task")[:1000],))
            if proof.status != "passed":
                faults = [_fault(trial) for trial in proof.trials if trial.status != "passed"]
                screens = [*Path(scratch).rglob("start.png"), *Path(scratch).rglob("end.png")]
                return Verdict(faults=tuple(faults[:_MAX_FAULTS]), screen=screens[-1].read_bytes() if screens else None)
            save(target, draft.read_bytes())
        self._known.append(task.scenario(0).instruction)
        return Verdict(target)

    def attempts(self, rounds: int) -> Iterator[Verdict]:
        """At one task, until it is kept or the rounds are used up."""
        messages = [Message("user", [self._brief()])]
        for _ in range(rounds):
            reply = self._model.chat(messages, "generate").text
            yield (verdict := self._judged(reply))
            if verdict.file:
                return
            faults = "".join(f"- {fault}\n" for fault in verdict.faults)
            parts: list[str | Picture] = [f"The task was rejected:\n{faults}Write all of it again, mended."]
            if verdict.screen and self._pictures:
                parts += "The screen at the end:", Picture(verdict.screen)
            messages += [Message("assistant", [reply or "Nothing"]), Message("user", parts)]
