"""Which of the driver's keys a run sends to Ray's nodes."""

import json

import pytest
from api_tasks import note_task
from commands import command
from helpers import TASK_FILE

from deskgym.core.errors import UsageError
from deskgym.runs import cluster, variables
from deskgym.runs.judging import model_judge
from deskgym.runs.stores import place

KEYS = """
OPENAI_API_KEY OPENAI_ADMIN_KEY ANTHROPIC_API_KEY GEMINI_API_KEY GOOGLE_API_KEY GROQ_API_KEY AZURE_OPENAI_API_KEY
STRIPE_API_KEY AWS_BEARER_TOKEN_BEDROCK AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AZURE_CLIENT_SECRET HF_TOKEN
OSWORLD_ALIYUN_ACCESS_KEY_SECRET FSSPEC_SFTP_PASSWORD DESKGYM_SERVER_KEY DESKGYM_TOKEN DESKGYM_GRADER_TOKEN
DESKGYM_MACHINE_KEY DESKGYM_REMOTE_PASSWORD
"""
AWS = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
NOOP = ("--agent", "noop")


class Own:
    def __init__(self, model=None):
        self.model = model

    def predict(self, instruction, obs):
        return "", ["DONE"]


class Joining(Exception):
    """The driver is about to join the cluster. Its argument is the variables for the nodes."""


def keys_in(chosen):
    return chosen.keys() & KEYS.split()


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in KEYS.split():
        monkeypatch.setenv(name, f"the-value-of-{name}")


@pytest.fixture
def sent(monkeypatch, tmp_path):
    def join(address, each, chosen):
        raise Joining(chosen)

    def run(*flags, tasks=TASK_FILE):
        with pytest.raises(Joining) as joining:
            command("run", tasks, "--ray", "auto", "--out", tmp_path / "run", *flags)
        return joining.value.args[0]

    monkeypatch.setattr(cluster, "Cluster", join)
    return run


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        (NOOP, set()),
        (("--model", "gpt-5.5"), {"OPENAI_API_KEY"}),
        (("--model", "mine@http://127.0.0.1:8000"), {"DESKGYM_SERVER_KEY"}),
        (("--agent", "claude"), {"ANTHROPIC_API_KEY"}),
        (("--agent", "gemini", "--user", "groq:small"), {"GEMINI_API_KEY", "GROQ_API_KEY"}),
        (("--agent", "planner", "--model", "gpt-5.5", "--set", "grounder=groq:a"), {"OPENAI_API_KEY", "GROQ_API_KEY"}),
        (("--agent", f"{__name__}:Own"), set()),
        (("--agent", f"{__name__}:Own", "--model", "claude-opus-4-5"), {"ANTHROPIC_API_KEY"}),
        ((*NOOP, "--ray-env", "STRIPE_API_KEY"), {"STRIPE_API_KEY"}),
        ((*NOOP, "--out", "s3://bucket/run"), AWS),
        ((*NOOP, "--provider", "aws"), {*AWS, "DESKGYM_MACHINE_KEY"}),
        ((*NOOP, "--provider", "azure"), {"AZURE_CLIENT_SECRET", "DESKGYM_MACHINE_KEY"}),
        ((*NOOP, "--provider", "aliyun@osworld"), {"OSWORLD_ALIYUN_ACCESS_KEY_SECRET", "DESKGYM_REMOTE_PASSWORD"}),
        ((*NOOP, "--provider", "http://127.0.0.1:8700"), {"DESKGYM_TOKEN"}),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, tuple) else "",
)
def test_nodes_get_only_the_keys_that_the_run_uses(sent, flags, wanted):
    assert keys_in(sent(*flags)) == wanted


def test_a_judges_key_and_a_services_settings_go_along(sent, monkeypatch):
    monkeypatch.setattr("deskgym.runs.driver.tried_judge", model_judge)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1")
    assert "OPENAI_BASE_URL" not in sent(*NOOP)
    chosen = sent(*NOOP, "--judge", "gpt-5.5")
    assert keys_in(chosen) == {"OPENAI_API_KEY"} and chosen["OPENAI_BASE_URL"] == "http://127.0.0.1:8000/v1"


def test_bedrock_gets_the_accounts_keys_only_without_its_own(sent, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    flags = "--model", "bedrock:anthropic.claude-opus-4-5"
    assert keys_in(chosen := sent(*flags)) == {"AWS_BEARER_TOKEN_BEDROCK"} and "AWS_REGION" in chosen
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    assert keys_in(sent(*flags)) == AWS


def test_the_hubs_token_goes_with_a_task_that_has_assets_there(sent, tmp_path):
    files = [{"url": "https://huggingface.co/datasets/a/b/resolve/main/c.txt", "path": "c.txt"}]
    task = note_task(config=[{"type": "download", "parameters": {"files": files}}])
    (tmp_path / "task.json").write_text(json.dumps(task))
    assert keys_in(sent(*NOOP, tasks=tmp_path / "task.json")) == {"HF_TOKEN"}


@pytest.mark.parametrize(("name", "said"), [("ABSENT_KEY", "is not set"), ("MY_KEY=hunter2", "a name alone")])
def test_a_variable_that_cannot_be_sent_is_refused(sent, name, said):
    with pytest.raises(UsageError, match=said) as refusal:
        sent(*NOOP, "--ray-env", name)
    assert "hunter2" not in str(refusal.value)


def test_the_actors_beside_the_driver_get_only_the_stores_keys():
    assert keys_in(variables.for_own_machine()) == set() and "PATH" in variables.for_own_machine()
    assert keys_in(variables.for_own_machine(place("s3://bucket/run"))) == AWS
