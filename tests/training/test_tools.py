"""MCP, through the official client, and Inspect AI."""

import asyncio
import subprocess

import httpx
import pytest
from helpers import DESKGYM, TASK, TASK_FILE, environment
from mcp import Client, StdioServerParameters

import deskgym
from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled

TOKEN = "a-token-for-these-tests"


def as_text(turn):
    return "\n".join(map(spelled, parse(turn)))


def test_the_official_client_solves_a_smoke_task(provider):
    (task,) = deskgym.load_tasks("calc/line-totals")
    scenario = task.scenario(2)

    async def solve():
        server = StdioServerParameters(command=DESKGYM, args=["mcp", task.id, "--seed", "2"], env=environment())
        async with Client(server) as client:
            text, image = (await client.call_tool("look", {})).content
            assert (scenario.instruction in text.text, image.mime_type) == (True, "image/png")
            assert "\tD1\t" in (await client.call_tool("elements", {})).content[0].text
            missed = await client.call_tool("click", {"target": "Nothing of the kind"})
            assert (missed.is_error, "No visible element" in missed.content[0].text) == (True, True)
            await client.call_tool("click", {"target": "D1"})
            await client.call_tool("type_text", {"text": "Total\n"})
            await client.call_tool("act", {"actions": as_text(scenario.solution[2:-1])})
            await client.call_tool("press", {"keys": ["ctrl", "s"]})
            assert (await client.call_tool("done", {})).structured_content["score"] == 1
            assert "episode is over" in (await client.call_tool("press", {"keys": ["a"]})).content[0].text

    asyncio.run(solve())


def test_over_http_an_empty_desktop_needs_the_token_and_has_no_ending(provider):
    command, variables = [DESKGYM, "mcp", "--port", "0"], environment(DESKGYM_TOKEN=TOKEN)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            url, request = process.stdout.readline().split()[-1], {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            assert httpx.post(url, json=request).status_code == 401

            async def names():
                import httpx2
                from mcp.client.streamable_http import streamable_http_client

                async with (
                    httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}) as http,
                    Client(streamable_http_client(url, http_client=http)) as client,
                ):
                    return {tool.name for tool in (await client.list_tools()).tools}

            assert asyncio.run(names()) & {"look", "act", "done"} == {"look", "act"}
        finally:
            process.terminate()


def evaluated(selection, tasks, folder):
    """The scripted model finds its task by the instruction, and its turn by the number of its replies so far."""
    from inspect_ai import eval as evaluate
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    scenarios = [task.scenario(0) for task in tasks]

    def reply(messages, *_):
        (scenario,) = (each for each in scenarios if each.instruction in messages[1].text)
        turns = [*(scenario.solution or ()), "DONE" if scenario.feasible else "FAIL"]
        actions = as_text(turns[sum(message.role == "assistant" for message in messages)])
        output = ModelOutput.for_tool_call("scripted", "desktop", {"actions": actions})
        output.usage = ModelUsage()
        return output

    model = get_model("mockllm/scripted", custom_outputs=reply)
    options = {"log_dir": str(folder), "display": "none", "max_samples": 2, "fail_on_error": False, "ctl_server": False}
    (log,) = evaluate("deskgym/suite", model, task_args={"selection": selection}, **options)
    return log


def test_inspect_scores_an_episode_and_no_fault_or_skip(provider, tmp_path):
    (tmp_path / "online.yaml").write_text("{instruction: A, network: true, eval: {type: ui_state, window: a}}")
    (tmp_path / "broken.py").write_text(
        "import deskgym\nTASK = deskgym.Task(id='b', domain='b', build=lambda _: 1 / 0)"
    )
    log = evaluated([TASK_FILE, str(tmp_path / "online.yaml"), str(tmp_path / "broken.py")], [TASK], tmp_path)
    samples = {each.metadata["task"]: each for each in log.samples}
    assert samples[TASK.id].score.value == log.results.scores[0].metrics["mean"].value == 1
    assert "needs the network" in samples["online"].score.explanation
    assert "ZeroDivisionError" in samples["b"].error.message


@pytest.mark.alone
@pytest.mark.lengthy
@pytest.mark.timeout(900)
def test_inspect_runs_the_smoke_suite(provider, tmp_path):
    log = evaluated("smoke", deskgym.load_tasks("smoke"), tmp_path)
    assert [each.score.value for each in log.samples] == [1] * 10
