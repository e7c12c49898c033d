"""Retries, limits, cost and the record, through each SDK."""

import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import google.auth.credentials
import pytest
from families import png
from vendors import KEY, Fault, Say, Vendors

from deskgym.core.errors import HarnessError, Stopped, UsageError
from deskgym.models import services
from deskgym.models.budget import Budget, Limits
from deskgym.models.endpoints import locate
from deskgym.models.failures import Declined, Failed, FirstRequestRejected, Outage, OutOfFunds, Rejected
from deskgym.models.journal import Journal
from deskgym.models.messages import Message, Picture, Sampling
from deskgym.models.model import Model

MODELS = ["gpt-4o", "claude-sonnet-5-5", "gemini-3.8-flash"]
CLOUDS = ["azure:gpt-4o", "bedrock:anthropic.claude-sonnet-4-5-20250929-v1:0", "vertex:claude-sonnet-4-6"]
QUESTION = [Message("system", ["Be brief."]), Message("user", ["What is this? \ud800", Picture(png((64, 48)))])]


class Pauses(threading.Event):
    """In place of a run's stop signal, on which the model layer waits. It notes each pause, and skips it."""

    def __init__(self):
        super().__init__()
        self.asked = []

    def wait(self, timeout=None):
        self.asked.append(timeout)
        return self.is_set()


class NoPause(Budget):
    def pause(self, seconds):
        pass


def ask(model, journal=None, **sampling):
    with (journal or Journal(NoPause(), Pauses())).opened():
        return Model(locate(model), Sampling(**sampling)).chat(QUESTION)


@pytest.mark.parametrize("model", MODELS + CLOUDS)
def test_a_call_outlasts_every_kind_of_outage_and_is_recorded(vendors, model):
    files = {}
    journal = Journal(NoPause(), Pauses(), files.__setitem__)
    vendors.script = [Fault(429, {"Retry-After": "7"}), Fault(500), Fault("cut"), Fault(529)]
    vendors.script += [
        Fault("garbage", message="No JSON, and no UTF-8: \udcff"),
        Fault("garbage", message="{}"),
        "A picture.",
    ]
    assert ask(model, journal).text == "A picture."
    first, *backoffs = journal.stop.asked
    assert first == 7
    assert [round(each / 2**place + 0.124) for place, each in enumerate(backoffs)] == [1] * 5
    call = json.loads(files.pop("calls/0001.json"))
    assert (call["reply"], len(call["failures"]), journal.usage.retries) == ("A picture.", 6, 6)
    assert call["stop_reason"] in ("stop", "end_turn", "STOP")
    assert call["reasoning"] == ("" if "4-5" in model else "Let me think.")
    assert list(files.values()) == [png((64, 48))]
    assert f'"$image": "{next(iter(files))}"' in json.dumps(call["request"])
    assert journal.usage.cost > 0
    assert (journal.usage.input_tokens, journal.usage.cache_read_tokens, journal.usage.output_tokens) == (1000, 400, 50)


@pytest.mark.parametrize("model", MODELS[:2])
def test_the_stored_request_is_what_was_sent(vendors, model):
    files, vendors.script = {}, ["Yes."]
    ask(model, Journal(write=files.__setitem__), effort="low")

    def restore(value):
        return value["prefix"] + base64.b64encode(files[value["$image"]]).decode() if "$image" in value else value

    assert json.loads(files["calls/0001.json"], object_hook=restore)["request"] == vendors.last.body


@pytest.mark.parametrize(
    ("headers", "text", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, "", 1.5),
        ({"retry-after": "-3"}, "", 0),
        ({"retry-after": formatdate(0, usegmt=True)}, "", 0),
        ({"retry-after": "soon"}, "", None),
        ({}, '{"details": [{"retryDelay": "34s"}]}', 34),
    ],
)
def test_each_way_to_ask_for_a_pause(headers, text, seconds):
    assert Failed(429, text, headers).retry_after() == seconds


def test_a_date_to_come_back_at():
    assert 3000 < Failed(429, "", {"retry-after": formatdate(time.time() + 3600, usegmt=True)}).retry_after() <= 3600


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("fault", "error", "tries"),
    [
        (Fault(503), Outage, 7),
        (Fault(429, {"Retry-After": "86400"}), Outage, 1),
        (Fault("overflow"), FirstRequestRejected, 2),
        (Fault(413), Rejected, 2),
        (Fault(400, message="You have reached your specified API usage limits."), OutOfFunds, 1),
        (Fault(400, message="You have reached your specified workspace API usage limits."), OutOfFunds, 1),
        (Fault(400, message="Output blocked by content filtering policy"), Declined, 1),
        (Fault(429, message="enforced_spend_limit_reached"), OutOfFunds, 1),
        (Fault(500, message="image input is not supported - hint: provide the mmproj"), UsageError, 1),
    ],
)
def test_what_is_tried_again(vendors, model, fault, error, tries):
    vendors.brain = fault
    with pytest.raises(error, match=model):
        ask(model)
    assert vendors.count == tries


def test_a_rejected_request_is_bad_usage_until_the_run_has_had_an_answer(vendors):
    journal, vendors.script = Journal(), [Fault(400), Fault(400), "Yes.", Fault(400), Fault(400)]
    with pytest.raises(UsageError, match="rejected"):
        ask("gpt-4o", journal)
    ask("gpt-4o", journal)
    with pytest.raises(HarnessError, match="rejected"):
        ask("gpt-4o", journal)


@pytest.mark.parametrize(("model", "variable"), [*zip(MODELS, ["OPENAI", "ANTHROPIC", "GEMINI"], strict=True)])
def test_a_key_or_model_at_fault_is_named_and_the_key_never_shown(vendors, monkeypatch, model, variable):
    variable += "_API_KEY"
    with pytest.raises(UsageError, match=f"Unknown model.*{model}-nosuch"):
        ask(f"{model}-nosuch")
    monkeypatch.setenv(variable, f" {KEY}\r\n")
    vendors.script = ["Yes."]
    assert ask(model).text == "Yes."
    files, vendors.key = {}, "another"
    with pytest.raises(UsageError, match=f"key in {variable} was refused") as refused:
        ask(model, Journal(write=files.__setitem__))
    assert KEY not in f"{refused.value} {files}" and refused.value.__context__ is None
    monkeypatch.setenv(variable, "sk-“quoted”")
    with pytest.raises(UsageError, match=f"{variable} holds"):
        ask(model)
    monkeypatch.delenv(variable)
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(UsageError, match=f"needs a key: set {variable}"):
        Model(locate(model), Sampling())


@pytest.mark.parametrize(
    ("model", "unset", "told"),
    [
        (CLOUDS[0], "AZURE_OPENAI_ENDPOINT", "needs AZURE_OPENAI_ENDPOINT"),
        (CLOUDS[1], "AWS_ACCESS_KEY_ID", "needs AWS credentials"),
        (CLOUDS[1], "AWS_REGION", "Bedrock is not set up"),
        (CLOUDS[2], "CLOUDSDK_AUTH_ACCESS_TOKEN", "default credentials"),
        (CLOUDS[2], "ANTHROPIC_VERTEX_PROJECT_ID", "needs a project"),
    ],
)
def test_what_a_cloud_lacks_is_named(vendors, monkeypatch, model, unset, told):
    monkeypatch.delenv(unset)
    with pytest.raises(UsageError, match=told):
        Model(locate(model), Sampling())


def test_credentials_that_cannot_be_renewed_stop_the_run(vendors, monkeypatch):
    class Expired(google.auth.credentials.Credentials):
        def refresh(self, request):
            raise google.auth.exceptions.RefreshError("Reauthentication is needed.")

    monkeypatch.delenv("CLOUDSDK_AUTH_ACCESS_TOKEN")
    monkeypatch.setattr(google.auth, "default", lambda scopes: (Expired(), "lab"))
    with pytest.raises(UsageError, match=r"credentials were refused.*Reauthentication"):
        ask(CLOUDS[2])


def test_a_missing_sdk_names_its_extra(vendors, monkeypatch):
    monkeypatch.setattr(services, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"deskgym\[claude\]"):
        ask("claude-opus-5-5")


def test_a_server_named_with_the_model_is_not_given_a_vendors_key(vendors, monkeypatch):
    monkeypatch.delenv("DESKGYM_SERVER_KEY")
    with Vendors() as other:
        other.key, other.script = "none", ["Here."]
        assert ask(f"claude-like:7b@{other.url}/").text == "Here."
        other.shutdown()
    assert other.last.model == "claude-like:7b"


@pytest.mark.parametrize("model", ["", "x@http://", "x@http://me:secret@127.0.0.1", "gemini:x@http://127.0.0.1"])
def test_a_bad_name_is_refused(model):
    with pytest.raises(UsageError) as refused:
        locate(model)
    assert "secret@" not in str(refused.value)


@pytest.mark.parametrize(
    ("model", "sampling", "sent"),
    [
        ("local", {"temperature": 0}, '"max_tokens": 32768, "temperature": 0, "stream": true'),
        ("gpt-5.5", {"effort": "minimal"}, '"reasoning_effort": "low"'),
        ("gpt-5.1", {"effort": "xhigh"}, '"reasoning_effort": "high"'),
        ("gpt-5.6", {"effort": "max"}, '"reasoning_effort": "xhigh"'),
        ("claude-opus-5-5", {}, '"max_tokens": 64000, "stream": true'),
        ("claude-opus-5-5", {"effort": "xhigh"}, '"max_tokens": 128000, "effort": "xhigh"'),
        ("claude-opus-4-1", {}, '"max_tokens": 32000'),
        ("claude-sonnet-4-6", {"effort": "xhigh"}, '"effort": "high"'),
        ("claude-haiku-5-5", {"effort": "none"}, '"thinking": {"type": "disabled"}'),
        ("claude-sonnet-5-5", {"effort": "none"}, '"thinking": {"type": "between_tools"}'),
        ("vertex:claude-sonnet-4-6", {"temperature": 0.2}, '"temperature": 0.2'),
        ("gemini-3.8-flash", {"effort": "none"}, '"LOW"'),
        ("gemini-3.5-flash", {"effort": "none"}, '"MINIMAL"'),
        ("gemini-3.8-flash", {"effort": "max"}, '"HIGH"'),
        ("gpt-5.5", {"effort": "high", "max_tokens": 9}, '"max_completion_tokens": 9, "reasoning_effort": "high"'),
        ("claude-opus-5-5", {"effort": "max"}, '"output_config": {"effort": "max"}'),
        ("claude-opus-4-8", {"effort": "none"}, '"thinking": {"type": "disabled"}'),
        ("claude-sonnet-4-5", {"effort": "low"}, '"budget_tokens": 2048'),
        ("claude-sonnet-4-6", {"temperature": 0.2, "top_p": 0.9}, '"temperature": 0.2'),
        ("gemini-3.8-flash", {"effort": "high"}, '"HIGH"'),
        ("gemini-2.5-pro", {"effort": "low", "temperature": 0.5}, "2048"),
    ],
)
def test_temperature_and_effort_reach_the_service(vendors, model, sampling, sent):
    vendors.script = ["Yes."]
    ask(model, **sampling)
    assert all(part in json.dumps(vendors.last.body) for part in sent.split(", "))


@pytest.mark.parametrize(
    ("model", "sampling"),
    [("claude-opus-5-5", {"temperature": 0}), ("claude-opus-5-5", {"effort": "none"}), ("o3", {"effort": "none"})],
)
def test_a_setting_that_the_model_lacks_is_refused_before_any_call(vendors, model, sampling):
    with pytest.raises(UsageError, match=next(iter(sampling))):
        Model(locate(model), Sampling(**sampling))


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    ("reply", "reasoning", "text"),
    [
        (Say("<think>Hm.</think>\nYes.", more={"reasoning_content": None}), "Hm.", "Yes."),
        (Say("Yes.<|im_end|>"), "Let me think.", "Yes."),
        (Say(more={"reasoning": "Yes."}), "", "Yes."),
        (Say("\n", more={"reasoning_content": "Hm.</think>Yes."}), "Hm.", "Yes."),
        (Say(stop="length"), "Let me think.", ""),
    ],
)
def test_thinking_and_answer_are_told_apart(vendors, streams, reply, reasoning, text):
    vendors.script, vendors.streams = [reply], streams
    read = ask("local")
    assert (read.reasoning, read.text, read.usage.output_tokens) == (reasoning, text, 50)


def test_a_gateway_may_answer_for_claude_without_a_stream(vendors):
    vendors.script, vendors.streams = ["Yes."], False
    assert ask("claude-opus-5-5").text == "Yes."


@pytest.mark.parametrize("model", ["local", "claude-sonnet-5-5", *CLOUDS[1:]])
def test_a_stream_that_breaks_off_is_tried_again_and_never_read_as_a_reply(vendors, model):
    overloaded, throttled = ({"type": kind} for kind in ("overloaded_error", "throttlingException"))
    vendors.script = [Fault("unfinished"), Fault("in-stream", fields=overloaded), Fault("in-stream", fields=throttled)]
    vendors.script.append("Yes.")
    assert (ask(model, journal := Journal(NoPause(), Pauses())).text, journal.usage.retries) == ("Yes.", 3)


def test_a_request_that_the_server_aborted_is_no_reply(vendors):
    vendors.script = [Say("Half of", stop="abort"), "Yes."]
    assert ask("local").text == "Yes."


QUOTA = {"code": "insufficient_quota", "type": "insufficient_quota"}
EXCEEDED = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("fault", "error", "tries"),
    [
        (
            Fault(429, {}, f"{EXCEEDED} https://help.aliyun.com/zh/model-studio/error-code#token-limit", QUOTA),
            Outage,
            7,
        ),
        (Fault(429, {}, "Allocated quota exceeded, please increase your quota limit.", QUOTA), Outage, 7),
        (Fault(429, {}, "Free allocated quota exceeded.", QUOTA), OutOfFunds, 1),
        (Fault(429, {}, f"{EXCEEDED} https://platform.openai.com/docs/guides/error-codes", QUOTA), OutOfFunds, 1),
        (Fault(429, {}, EXCEEDED, QUOTA), OutOfFunds, 7),
        (Fault(429, fields={"code": "credit_balance_exhausted"}), OutOfFunds, 1),
        (Fault(400, fields={"code": "Arrearage"}), OutOfFunds, 1),
        (Fault(403, fields={"code": "AccountOverdueError"}), OutOfFunds, 1),
        (Fault(400, fields={"code": "data_inspection_failed"}), Declined, 1),
        (Fault("in-stream", fields={"code": "data_inspection_failed"}), Declined, 1),
        (Fault(400, fields={"code": "cyber_policy"}), Declined, 1),
    ],
)
def test_throttles_empty_accounts_and_filters_are_told_apart(vendors, fault, error, tries):
    vendors.brain = fault
    with pytest.raises(error):
        ask("qwen3-vl-plus")
    assert vendors.count == tries


def test_the_retries_outlast_a_limit_per_minute(vendors):
    vendors.brain = Fault(429)
    with pytest.raises(Outage):
        ask("local", journal := Journal(NoPause(), Pauses()))
    assert sum(journal.stop.asked) > 60


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("unwanted", [{"max_tokens"}, {"stream"}, {"max_tokens", "stream"}])
def test_a_default_that_a_server_does_not_take_is_left_out_from_then_on(vendors, status, unwanted):
    vendors.brain = lambda request: Fault(status) if unwanted & request.body.keys() else "Yes."
    with Journal(NoPause(), Pauses()).opened():
        (model := Model(locate("local"), Sampling())).chat(QUESTION)
        before = vendors.count
        model.chat(QUESTION)
    assert vendors.count == before + 1
    assert {"max_tokens", "stream"} - vendors.last.body.keys() == unwanted


def test_the_users_own_limit_on_tokens_is_never_left_out(vendors):
    vendors.brain = lambda request: Fault(400) if "max_tokens" in request.body else "Yes."
    with pytest.raises(UsageError, match="rejected"):
        ask("local", max_tokens=9000)


def test_cost_is_the_list_price_or_the_users_and_ends_at_its_limit(vendors):
    vendors.brain = "Yes."
    ask("gpt-4o", journal := Journal())
    assert journal.usage.cost == pytest.approx((600 * 2.5 + 400 * 1.25 + 50 * 10) / 1e6)
    ask("local", journal := Journal())
    assert (journal.usage.cost, journal.usage.unpriced_calls) == (0, 1)
    with pytest.raises(UsageError, match="needs the price of 'local'"):
        ask("local", Journal(Budget(Limits(max_cost=1))))
    budget = Budget(Limits.given(None, 1.5, "$1000, 2000,0", 0))
    with pytest.raises(OutOfFunds, match=r"\$2.10"):
        for _ in range(4):
            ask("local", Journal(budget))
    assert budget.spent.calls == 3


def test_workers_share_the_limit_on_calls(vendors):
    inside, most, pair = [], [], threading.Barrier(2, timeout=60)

    def brain(request):
        inside.append(1)
        pair.wait()
        time.sleep(0.05)  # Room for a third call to get in, if nothing keeps it out.
        most.append(len(inside))
        inside.pop()
        return "Yes."

    vendors.brain, budget = brain, Budget(Limits(concurrency=2))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: ask("local", Journal(budget)), range(6)))
    assert (max(most), budget.spent.calls) == (2, 6)


def test_a_pause_that_one_worker_is_asked_for_holds_the_others_and_a_stop_ends_it(vendors):
    budget, vendors.script = Budget(Limits(retries=0)), [Fault(429, {"Retry-After": "500"})]
    with pytest.raises(Outage):
        ask("local", Journal(budget))
    (stop := Pauses()).set()
    with pytest.raises(Stopped):
        ask("local", Journal(budget, stop))
    assert (vendors.count, stop.asked[0] > 100) == (1, True)
