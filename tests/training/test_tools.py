"""MCP, through the official client, and Inspect AI."""

import asyncio
import base64
import io
import json
import subprocess

import httpx
import pytest
from helpers import DESKGYM, TASK, TASK_FILE, environment
from mcp import Client, StdioServerParameters
from PIL import Image

import deskgym
from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled
from deskgym.serve.mcp import BLANK, server

TOKEN = "a-token-for-these-tests"


def as_text(turn):
    return "\n".join(map(spelled, parse(turn)))


def test_the_official_client_solves_a_smoke_task(provider):
    (task,) = deskgym.load_tasks("calc/line-totals")
    scenario = task.scenario(2)

    async def solve():
        command = StdioServerParameters(command=DESKGYM, args=["mcp", task.id, "--seed", "2"], env=environment())
        async with Client(command) as client:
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


def size(encoded):
    return Image.open(io.BytesIO(base64.b64decode(encoded.rpartition(",")[2]))).size


@pytest.mark.parametrize(
    ("model", "picture", "pointer"), [(None, (1365, 768), (1440, 810)), ("gpt-5.5", (1920, 1080), (1024, 576))]
)
def test_mcp_sizes_screenshots_for_the_model_and_scales_its_points_back(provider, model, picture, pointer):
    async def use(played):
        async with Client(server(played, 0, model)) as client:
            assert "prefixItems" not in json.dumps([tool.input_schema for tool in (await client.list_tools()).tools])
            assert size((await client.call_tool("look", {})).content[1].data) == picture
            for tool, arguments in (
                ("click", {"target": [1024, 576]}),
                ("scroll", {"notches": 1, "target": [1024, 576]}),
                ("act", {"actions": "move(1024, 576)"}),
                ("act", {"actions": "pyautogui.moveTo(1024, 576)"}),
            ):
                await client.call_tool("act", {"actions": "move(700, 500)"})
                assert not (await client.call_tool(tool, arguments)).is_error
                assert played.desktop.pointer() == pointer
            missed = await client.call_tool("click", {"target": [2000, 5]})
            assert (missed.is_error, "{}x{}".format(*picture) in missed.content[0].text) == (True, True)

    with deskgym.make(BLANK) as played:
        asyncio.run(use(played))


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


def calling(actions):
    from inspect_ai.model import ModelOutput

    return ModelOutput.for_tool_call("scripted", "desktop", {"actions": actions})


def run_inspect(selection, reply, folder, name="scripted"):
    """`reply` gives the model's output for a list of messages."""
    from inspect_ai import eval as evaluate
    from inspect_ai.model import ModelUsage, get_model

    model = get_model(
        f"mockllm/{name}",
        custom_outputs=lambda messages, *_: reply(messages).model_copy(update={"usage": ModelUsage()}),
    )
    options = {"log_dir": str(folder), "display": "none", "max_samples": 2, "fail_on_error": False, "ctl_server": False}
    (log,) = evaluate("deskgym/suite", model, task_args={"selection": selection}, **options)
    return log


def evaluated(selection, tasks, folder):
    """The scripted model finds its task by the instruction, and gives the next turn of its solution."""
    turns = {
        scenario.instruction: iter([*(scenario.solution or ()), "DONE" if scenario.feasible else "FAIL"])
        for scenario in (task.scenario(0) for task in tasks)
    }

    def reply(messages):
        (instruction,) = (each for each in turns if each in messages[1].text)
        return calling(as_text(next(turns[instruction])))

    return run_inspect(selection, reply, folder)


def test_inspect_sizes_screenshots_and_only_appends_to_a_conversation(provider, tmp_path):
    from inspect_ai.model import ModelOutput

    empty, overflow = (ModelOutput.from_content("scripted", "", stop_reason=stop) for stop in ("stop", "model_length"))
    where = "assert tuple(pyautogui.position()) == (1440, 810)"
    script = [calling("move(1024, 576)"), calling(where), empty, *[calling("wait(0)")] * 9, overflow]
    script += [calling(as_text(TASK.scenario(0).solution)), calling("DONE")]
    requests = []

    def reply(messages):
        requests.append([message.model_dump(include={"role", "content"}) for message in messages])
        return script[len(requests) - 1]

    (sample,) = run_inspect(TASK_FILE, reply, tmp_path, "gpt-4o").samples
    assert (sample.score.value, len(requests)) == (1, len(script))
    assert size(requests[0][1]["content"][-1]["image"]) == (1365, 768)
    assert not any("The action failed" in str(request) for request in requests)
    # A new one starts when ten screenshots are in it, after the overflow, and from then on before a second one.
    starts = [
        number
        for number in range(1, len(script))
        if requests[number][: len(requests[number - 1])] != requests[number - 1]
    ]
    assert [(number, len(requests[number])) for number in starts] == [(11, 2), (13, 2), (14, 2)]
    assert "move(1024, 576)" in requests[13][1]["content"][0]["text"]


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
