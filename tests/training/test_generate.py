"""`deskgym generate`, with a scripted model."""

import re
from importlib.resources import files

import pytest
import yaml
from helpers import cli

from deskgym.bench.scheduling import StandIn
from deskgym.generation.generating import Generator
from deskgym.models.endpoints import locate
from deskgym.models.messages import Sampling
from deskgym.models.model import Model

# The example that the model is shown.
SOUND = yaml.safe_load(re.search("```yaml(.*)```", (files("deskgym.generation") / "brief.jinja").read_text(), re.S)[1])
ALWAYS = {"name": "always", "type": "program_output", "command": "true"}


def reply(**changes):
    return f"Here it is.\n```yaml\n{yaml.safe_dump(SOUND | changes)}```"


def test_a_sound_task_is_kept_and_one_whose_check_always_passes_goes_back(provider, vendors, tmp_path):
    vendors.script += [
        reply(name="free", eval=[ALWAYS], near_misses=[{"name": "gone", "remove": "Documents/list.txt"}]),
        reply(),
    ]
    ended = cli("generate", "Text editor", "--model", "gpt-4o", "--count", 1, "--out", tmp_path)
    assert (ended.returncode, "1 of 1 tasks" in ended.stdout) == (0, True), ended.stdout + ended.stderr
    assert "Doing nothing: Scored 1, not 0" in vendors.last.text
    assert len(vendors.last.pictures) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["add-to-list.yaml"]
    assert "generated/text-editor/add-to-list" in cli("tasks", tmp_path).stdout

    vendors.script.append(reply(name="another"))
    ended = cli("generate", "gedit", "--model", "gpt-4o", "--count", 1, "--rounds", 1, "--out", tmp_path)
    assert (ended.returncode, "this instruction already" in ended.stdout) == (1, True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("No block", "no fenced block"),
        ("```\n- a\n```", "one task"),
        ("```\n!!python/object/apply:os.getcwd []\n```", "not valid YAML"),
        (reply(name="../up"), "lower-case words"),
        (reply(image={"script": "true"}), "'image' is not allowed"),
        (reply(initial_state="a"), "'initial_state' is not allowed"),
        (reply(config=[{"type": "upload_file", "parameters": {"files": []}}]), "config is a list"),
        (reply(config=[{"type": "execute", "parameters": {"command": "a", "stdout": "b"}}]), "config is a list"),
        (reply(config="a"), "config is a list"),
        (reply(eval=[each | {"matches": "(a+)+b"} for each in SOUND["eval"]]), "`matches`"),
        (reply(eval=[*SOUND["eval"], ALWAYS]), "No near miss breaks the check 'always'"),
        (reply(eval=None), "eval: Field required"),
        (reply(solution=None), "needs a solution"),
        (reply(solution=["import os"]), "only mouse and keyboard"),
    ],
    ids=lambda value: value[:20],
)
def test_what_may_not_be_is_refused_before_any_desktop_starts(vendors, tmp_path, text, said):
    vendors.script.append(text)
    generator = Generator("files", "", Model(locate("gpt-4o"), Sampling()), StandIn(), tmp_path, pictures=True)
    (verdict,) = generator.attempts(1)
    assert said in verdict.faults[0]
    assert not list(tmp_path.iterdir())
