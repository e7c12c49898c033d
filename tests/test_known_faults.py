"""The kinds of fault that users of such harnesses meet. `pytest -m fault --every-case` runs their tests."""

import re

from helpers import HERE

OF_GRADERS = {
    "passes-at-start": "An agent that does nothing gets credit.",
    "giving-up-pays": "Always giving up earns the infeasible tasks, unnoticed.",
    "extra-output-passes": "Doing the right thing and every wrong one too gets credit.",
    "unchecked-requirement": "The instruction asks for something that no check reads.",
    "right-result-rejected": "A result that the instruction allows fails.",
    "only-a-sample-checked": "A fault outside the part that is read goes unseen.",
    "collateral-damage": "Destroying other data costs nothing.",
    "answer-in-reach": "The agent can find the answer without doing the work.",
    "read-before-saved": "The grader reads half of a file.",
    "judge-fails": "A missing or careless judge decides a score.",
    "bare-number": "A score comes without reasons.",
    "date-or-live-site": "A score depends on the day or on the internet.",
}
OF_THE_HARNESS = {
    "agent-kills-harness": "The agent's `pkill` ends the episode without a grade.",
    "crash-earns-retry": "Wrecking the desktop is better than failing.",
    "action-applied-twice": "An action goes on after its time-out, or is sent again.",
    "text-garbled": "Other characters arrive than were typed.",
    "right-action-lost": "A right action does nothing, or the grade comes before its effect.",
    "unexplained-exhaustion": "A lack of memory or disk shows as some other error.",
    "slows-over-time": "Each step costs more than the one before.",
    "failed-setup-plays-on": "An episode starts on a desktop that was not set up.",
    "late-missing-key": "What is missing shows only once desktops run.",
    "desktops-left-behind": "Desktops outlive their runner, or cleaning takes other people's.",
    "shared-site-state": "One episode sees what another did on a site.",
    "insecure-context": "A task's site lacks what browsers keep for HTTPS.",
    "dropped-from-denominator": "Episodes without a score vanish from the summary.",
    "irreproducible-score": "A run does not say what shaped its scores.",
    "heavy-install": "The package brings libraries that clash with a trainer's.",
    "prompts-not-stored": "A run lacks what the model was sent, or what it said.",
    "temporary-files-stay": "Episodes fill the disk outside the run folder.",
}


def test_each_kind_has_a_test_and_each_mark_a_kind():
    sources = "".join(file.read_text() for file in HERE.rglob("test_*.py"))
    assert set(re.findall(r'^@pytest\.mark\.fault\("(.*)"\)$', sources, re.MULTILINE)) == {*OF_GRADERS, *OF_THE_HARNESS}
