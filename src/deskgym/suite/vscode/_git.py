"""A Git repository: making its history, and reading it back with a Git that the agent cannot have set up."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from deskgym import Evidence
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.authoring.programs import outcome, run_in_box
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Probe
from deskgym.core.task import SetupStep

_READER = r"""
import json, subprocess, sys

REFS = "refs/heads", "refs/tags"

def git(*words):
    return subprocess.check_output(["git", "--no-replace-objects", *words]).decode(errors="replace")

def commit(name):
    paths = git("ls-tree", "-rz", "--name-only", name).split("\0")[:-1]
    earlier = (line.partition(" ") for line in git("log", "--format=%ct %s", f"{name}^@").splitlines())
    changes = git("log", "--patch", "--format=%x01%B%x02", name).split("\x01")[1:] if "log" in sys.argv else []
    return {
        "log": [each.partition("\x02")[::2] for each in changes],
        "message": git("log", "-1", "--format=%B", name).strip(),
        "files": {path: git("cat-file", "blob", f"{name}:{path}") for path in paths},
        "history": [subject if time == sys.argv[1] else f"{subject} (new)" for time, _, subject in earlier],
    }

print(json.dumps({name: commit(name) for name in git("for-each-ref", "--format=%(refname)", *REFS).split()}))
"""
_TIME = "1740996000"  # That of the set-up's commits, which a rewritten one does not keep.
_CONFIG = "[core]\nrepositoryformatversion = 0\n"
_IDENTITY = "[user]\n\tname = Sam Rivers\n\temail = sam@northgate.example\n"


@dataclass(frozen=True)
class Commit:
    """`history` is the subjects of all that came before it. Those that the set-up did not make end in "(new)"."""

    message: str
    files: dict[str, str]
    history: list[str]
    log: Sequence[Sequence[str]] = ()
    """The whole message and the patch of this and each earlier commit, if the repository was asked for them."""


class Repository:
    BARE = f"{_CONFIG}bare = true\n"

    def __init__(self, folder: str, *, bare: bool = False, log: bool = False) -> None:
        self._folder, config = folder, {"config": self.BARE} if bare else {".git/config": _CONFIG}
        self.probe = run_in_box(
            "git" + ", bare" * bare, folder, ["python3", "-I", "-c", _READER, _TIME, *["log"] * log], inputs=config
        )

    def git(self, *words: str) -> SetupStep:
        dates = [f"GIT_{who}_DATE=@{_TIME} +0000" for who in ("AUTHOR", "COMMITTER")]
        return setup.run("env", *dates, "git", "-C", Home.path(self._folder), *words)

    def create(self, desktop: Desktop) -> None:
        desktop.write_file(".gitconfig", _IDENTITY.encode())
        setup.run("git", "init", "--template=", "--initial-branch=main", Home.path(self._folder))(desktop)

    def commit(self, message: str, files: Mapping[str, str]) -> list[SetupStep]:
        write = setup.write_files({f"{self._folder}/{path}": content for path, content in files.items()})
        return [write, self.git("add", "--all"), self.git("commit", "--message", message)]

    def tips(self, evidence: Evidence) -> dict[str, Commit]:
        """Of each branch and tag, by its full name."""
        ended = outcome(evidence[self.probe])
        if ended.status:
            raise BadResult(f"Git cannot read the repository: {ended.errors[-300:]}")
        return {name: Commit(**found) for name, found in json.loads(ended.output).items()}

    def tip(self, evidence: Evidence, branch: str = "main") -> Commit:
        if not (found := self.tips(evidence).get(f"refs/heads/{branch}")):
            raise BadResult(f"There is no branch {branch}.")
        return found

    def rewritten(self, edit: Callable[[dict[str, Any]], object]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `edit` alters the tips in place."""

        def change(data: bytes) -> str:
            ended = outcome(data)
            edit(tips := json.loads(ended.output))
            return json.dumps(asdict(replace(ended, output=json.dumps(tips))))

        return {self.probe: change}

    def edited(self, edit: Callable[[Commit], Commit], branch: str = "main") -> dict[Probe, Change]:
        """As `rewritten`, to the last commit on a branch, and the tags that point at it."""

        def change(tips: dict[str, Any]) -> None:
            old = tips[head := f"refs/heads/{branch}"]
            names = [head, *(name for name, it in tips.items() if it == old and name.startswith("refs/tags/"))]
            tips.update(dict.fromkeys(names, asdict(edit(Commit(**old)))))

        return self.rewritten(change)

    def committed(self, files: Mapping[str, str | None], branch: str = "main") -> dict[Probe, Change]:
        """As `edited`: the commit has these files, and lacks those that are None."""

        def edit(commit: Commit) -> Commit:
            return replace(commit, files={path: it for path, it in {**commit.files, **files}.items() if it is not None})

        return self.edited(edit, branch)
