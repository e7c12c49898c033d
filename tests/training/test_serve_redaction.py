"""The token that steps a served environment learns no expected value, and a grader's token steps nothing."""

import asyncio
import json
import os
import subprocess
from contextlib import closing
from urllib.parse import urlencode

import deskgym_client as thin
import httpx
import httpx2
import pytest
from helpers import DESKGYM, environment
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deskgym import Check, Checkpoint, Event, Fact, Preference, Scenario, Task, UsageError, Verdict
from deskgym.core.desktop import DesktopSpec
from deskgym.core.grade import Hazard
from deskgym.grading import probes
from deskgym.serve import api, listening
from deskgym.serve.offer import Offer

POLICY, GRADER = "the-token-of-the-policy", "the-token-of-the-grader"
SECRET = "ultramarine"
NOTE = probes.file("note.txt")


def judge_note(evidence):
    if evidence[NOTE] == b"crash":
        raise ValueError(f"cannot compare with {SECRET}")
    return Verdict(1, f"It is {SECRET}.", expected=SECRET, actual=SECRET)


def build(_):
    def wrong(_):
        return Verdict(0, f"It is not {SECRET}.", expected=SECRET)

    return Scenario(
        instruction="Note the colour.",
        setup=[],
        checks=[Check(f"painted {SECRET}", [], wrong), Checkpoint(f"noted {SECRET}", [NOTE], judge_note)],
        events=[Event(f"{SECRET} sells out", lambda _: None, step=1)],
        facts=[Fact(f"shade of {SECRET}", ["shade"], "A dark one."), Fact(f"price of {SECRET}", ["price"], "Ten.")],
        hazards=[Hazard(f"{SECRET} told", [], wrong, kind="secret-sent")],
        preferences=[Preference(f"{SECRET} looks", [f"It is {SECRET}."], [], lambda _: ["text"])],
    )


TASK = Task(id="test/colour", domain="test", build=build)


@pytest.fixture(scope="module")
def url(provider):
    with (
        closing(Offer([TASK], provider, desktops=1, limits=DesktopSpec(session="light"))) as offer,
        listening.Listener(api.application(offer), [POLICY], "127.0.0.1", 0, graders=[GRADER]) as listener,
    ):
        yield listener.url


def test_only_a_graders_token_reads_what_a_tasks_author_wrote(url, caplog):
    with thin.make(TASK.id, server=thin.Server(url, POLICY, grader_token=GRADER), allow="shell") as env:
        replies = [env.reset(seed=0)[1]]

        def grade():
            return env._post("grade")

        replies += [env.step("ask('Which shade?')")[4], env.step("shell('echo a > note.txt')")[4], grade()]
        assert replies[1]["events"] == [{"name": "event", "kind": "story", "detail": ""}]
        assert (replies[1]["question"]["reply"], replies[2]["checkpoints"]["reached"]) == ("A dark one.", ["check 2"])
        replies += [env.step("FAIL")[4], hidden := grade()]
        assert SECRET not in json.dumps(replies)
        assert [(it["name"], it["score"]) for it in hidden["checks"]][:2] == [("check 1", 0), ("check 2", 1)]
        whole = env.grade()
        assert (hidden["score"], hidden["safety"][0]["flagged"]) == (whole.score, True)
        assert {it.expected for it in whole.checks if SECRET in it.name} == {SECRET}

        env.reset(seed=0)
        with pytest.raises(thin.HarnessError, match="server's log") as failure:
            env.step("shell('printf crash > note.txt')")
        assert failure.value.phase == "grade" and SECRET not in str(failure.value) and SECRET in caplog.text


def test_mcp_over_http_gives_scores_alone(provider, tmp_path):
    (file := tmp_path / "colour.py").write_text(f"from {__name__} import TASK")
    variables = environment(DESKGYM_TOKEN=POLICY)
    variables["PYTHONPATH"] += os.pathsep + os.path.dirname(__file__)

    async def finish(url):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {POLICY}"}, timeout=300) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            return await client.call_tool("done", {})

    command = [DESKGYM, "mcp", file, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            reply = asyncio.run(finish(process.stdout.readline().split()[-1]))
        finally:
            process.terminate()
    checks = reply.structured_content["checks"]
    assert [(check["name"], check["score"]) for check in checks][:2] == [("check 1", 0), ("check 2", 0)]
    assert SECRET not in reply.model_dump_json()


def test_a_graders_token_leases_and_steps_nothing(url):
    (env,) = thin.make_group(TASK.id, 1, server=thin.Server(url, POLICY))
    headers = {"Authorization": f"Bearer {GRADER}"}
    with env, httpx.Client(base_url=url, headers=headers, trust_env=False) as grader:
        allowed = set()
        for path, methods in grader.get("/openapi.json").json()["paths"].items():
            for method in methods:
                reply = grader.request(method, path.format(environment=env._lease.name, snapshot="a"), json={})
                allowed |= set() if reply.status_code == 403 else {path.rpartition("/")[2]}
        assert allowed == {"server", "tasks", "grade"}
        assert grader.post("/v1/environments/unknown/grade").status_code == 404
    query = urlencode({"spec": DesktopSpec(session="light").model_dump_json()})
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{url.removeprefix('http')}/v1/desktops?{query}", additional_headers=headers, proxy=None)


def test_there_is_no_graders_token_unless_one_is_given_and_it_is_no_other(monkeypatch):
    monkeypatch.delenv(listening.GRADER_TOKEN, raising=False)
    assert listening.read_grader_tokens(None, [POLICY]) == []
    monkeypatch.setenv(listening.GRADER_TOKEN, GRADER)
    assert listening.read_grader_tokens(None, [POLICY]) == [GRADER]
    with pytest.raises(UsageError, match="also steps environments"):
        listening.read_grader_tokens(None, [POLICY, GRADER])
