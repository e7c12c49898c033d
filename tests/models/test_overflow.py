"""A request that is too large is found by sending less, whatever the server says about it."""

from dataclasses import replace

import pytest
from families import FAMILIES, Player
from test_conversations import MAIN, PROMPT, TREE, tiny
from test_model_layer import NoPause, Pauses
from vendors import Fault

from deskgym.core.errors import UsageError
from deskgym.env.parsing import parse
from deskgym.models.failures import Outage, Rejected
from deskgym.models.journal import Journal

CLICK = FAMILIES["uitars"].say(("click", 5, 5))


@pytest.fixture
def journal():
    """An open journal, in which a retry does not wait."""
    with (journal := Journal(NoPause(), Pauses())).opened():
        yield journal


def after_turns(vendors, count):
    vendors.brain, player = CLICK, tiny("uitars")
    for _ in range(count):
        player.turn()
    return player


@pytest.mark.parametrize("name", MAIN)
def test_a_small_context_is_found_and_kept_to(vendors, name):
    reply = FAMILIES[name].say(("click", 5, 5))
    vendors.brain, player = lambda request: Fault("overflow") if len(request.pictures) > 2 else reply, tiny(name)
    for _ in range(3):
        player.turn()
    before = vendors.count
    for _ in range(9):
        player.turn()
    assert vendors.count == before + 9
    vendors.brain = Fault("overflow")
    with pytest.raises(Rejected, match="Nothing more can be left out"):
        player.turn()


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, message="Range of input length should be [1, 8192]"),
        Fault(400, message="输入过长"),
        Fault(413, message=""),
        Fault(422, message="`inputs` tokens + `max_new_tokens` must be <= 8192"),
        Fault(500, message="the request exceeds the available context size"),
        Fault(502, message="Provider returned error"),
        Fault("in-stream", fields={"code": 400}),
        Fault("in-stream"),
        Fault("garbage", message='{"error": "Trying to keep the first 9000 tokens"}'),
    ],
    ids=lambda fault: str(fault.kind),
)
def test_no_wording_is_needed(vendors, journal, fault):
    player = after_turns(vendors, 2)
    vendors.brain = lambda request: fault if len(request.pictures) > 2 else CLICK
    assert [player.turn()[0].type for _ in range(2)] == ["click"] * 2
    assert (len(vendors.last.pictures), len(journal.close_turn().notes["overflow"])) == (2, 1)


def test_the_tree_gives_way_when_there_is_no_history_left(vendors):
    vendors.brain = lambda request: Fault("overflow") if len(request.text) > 6000 else "```DONE```"
    Player(PROMPT, observation="a11y_tree").turn(screenshot=None, elements=TREE)
    assert "\t40\t20\n[...]\n" in vendors.last.text


def test_a_first_request_that_is_rejected_at_any_size_stops_the_run(vendors):
    vendors.brain = Fault(400, message="Unknown field.")
    with pytest.raises(UsageError, match="Unknown field"):
        Player(PROMPT, observation="a11y_tree").turn(screenshot=None, elements=TREE)


@pytest.mark.parametrize(("status", "failures"), [(400, 1), (500, 8), (500, 10), (500, 11)])
def test_a_passing_fault_costs_no_history(vendors, journal, status, failures):
    player = after_turns(vendors, 3)
    vendors.script = [Fault(status)] * failures
    player.turn(), player.turn()
    assert len(vendors.last.pictures) == 5
    assert "overflow" not in journal.close_turn().notes


def test_a_server_that_fails_at_any_size_is_an_outage(vendors, journal):
    player = after_turns(vendors, 3)
    vendors.brain = Fault(500)
    with pytest.raises(Outage):
        player.turn()
    assert journal.usage.retries == 6  # The smaller requests are not tried again.


def test_a_reply_that_the_context_cuts_short_gets_room_and_is_not_the_models_fault(vendors, journal):
    player = after_turns(vendors, 2)
    vendors.script = [lambda request: replace(CLICK, stop="length" if len(request.pictures) > 2 else "stop")] * 2
    assert player.turn() == parse("click(1, 1)")
    assert (len(vendors.last.pictures), journal.usage.unparsable) == (2, 0)
    player.turn()
    assert len(vendors.last.pictures) == 4
