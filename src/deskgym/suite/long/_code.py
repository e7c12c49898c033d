"""What the workflows with programs share: a team's Git repository, and checks on what ran in a box."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from deskgym import BadResult, Check, Checkpoint, Evidence, Probe, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home, json_value
from deskgym.authoring.programs import outcome
from deskgym.core.task import SetupStep
from deskgym.suite.long._points import After, Changes, point
from deskgym.suite.vscode._git import Repository

TERMINAL = (setup.start("gnome-terminal", window="user@"),)


def published(folder: str, remote: str, files: Mapping[str, str]) -> list[SetupStep]:
    """A repository with one commit, and a bare one as its origin."""
    repository = Repository(folder)
    return [
        repository.create,
        *repository.commit("Start the project", files),
        setup.run("git", "clone", "--bare", "--template=", Home.path(folder), Home.path(remote)),
        repository.git("remote", "add", "origin", Home.path(remote)),
        repository.git("push", "--set-upstream", "origin", "main"),
    ]


class Findings:
    """A probe of `run_in_box` whose command prints one JSON object."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe

    def read(self, evidence: Evidence, key: str) -> Any:
        ended = outcome(evidence[self.probe])
        try:
            return json_value(ended.output.splitlines()[-1].encode())[key]
        except (LookupError, TypeError, BadResult):  # The agent's code ran, and may print anything.
            raise BadResult(f"There is no result for {key!r}. {ended.errors[-300:]}".strip()) from None

    def edited(self, edit: Callable[[dict[str, Any]], object]) -> Changes:
        def change(data: bytes) -> str:
            ended = outcome(data)
            edit(found := json.loads(ended.output.splitlines()[-1]))
            return json.dumps(asdict(replace(ended, output=json.dumps(found))))

        return {self.probe: change}

    def check(self, name: str, key: str, wanted: object) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            return equal(f"The result for {key!r}", self.read(evidence, key), wanted)

        return Check(name, [self.probe], judge)

    def gives(self, name: str, key: str, wanted: object, wrong: object, after: After = ()) -> Checkpoint:
        return point(
            self.check(name, key, wanted), {"as it was": self.edited(lambda it: it.update({key: wrong}))}, after=after
        )


def trials(module: str, calls: Mapping[str, str], before: str = "") -> list[str]:
    """The command that evaluates each expression with the module's names. One that raises gives its error."""
    script = f"""
import json, sys
sys.path.insert(0, ".")
{before}
import {module}

def tried(call):
    try:
        return eval(call, vars({module}))
    except Exception as error:
        return repr(error)

print()
print(json.dumps({{key: tried(call) for key, call in {dict(calls)!r}.items()}}, default=repr))
"""
    return ["python3", "-B", "-c", script]
