"""With OSWORLD_PEER naming a Python that has desktop-env 1.0.2, each case is also put to that."""

import json
import os
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from deskgym.osworld.evaluation import as_rules, verdict
from deskgym.osworld.faults import corrected_score
from deskgym.osworld.files import BadTask
from deskgym.osworld.parts import METRICS

CASES = [
    pytest.param(case, id=f"{path.stem}-{case.metric}-{case.about}")
    for path in sorted(Path(__file__).parent.glob("cases_*.py"))
    for case in import_module(path.stem).CASES
]
PEER = """
import json, os, sys
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
from desktop_env.evaluators import metrics
for line in sys.stdin:
    name, values, options = json.loads(line)
    try:
        answer = float(getattr(metrics, name)(*values, **options))
    except Exception as error:
        answer = repr(error)
    print(json.dumps(answer), file=answers, flush=True)
"""


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    if "OSWORLD_PEER" not in os.environ:
        pytest.skip("OSWORLD_PEER does not name a Python that has desktop-env")
    offline = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": offline}
    with subprocess.Popen([os.environ["OSWORLD_PEER"], "-c", PEER], cwd=tmp_path_factory.mktemp("peer"), **pipes) as it:

        def ask(*call):
            print(json.dumps(call), file=it.stdin, flush=True)
            return json.loads(it.stdout.readline())

        yield ask


@pytest.mark.parametrize("case", CASES)
def test_a_metric_gives_its_score(case, tmp_path):
    first, *rest = case.values(tmp_path)
    call = METRICS[case.metric].function, [first, *map(as_rules, rest)], case.options
    if case.score is None:
        with pytest.raises(BadTask):
            verdict(*call)
        return
    found = verdict(*call)
    assert found.score == pytest.approx(case.score, abs=1e-3), found.reason
    assert corrected_score(found) == pytest.approx(case.score if case.corrected is None else case.corrected, abs=1e-3)
    assert found.reason


def test_every_metric_has_a_passing_and_a_failing_case():
    cases = [param.values[0] for param in CASES]
    passing = {case.metric for case in cases if case.score is not None and case.score > 0.95}
    failing = {case.metric for case in cases if case.score is not None and case.score < 0.95}
    built_in = {name for name, part in METRICS.items() if part.group}
    assert not built_in - passing and not built_in - failing


if "OSWORLD_PEER" in os.environ:

    @pytest.mark.parametrize("case", [it for it in CASES if it.values[0].peer and it.values[0].score is not None])
    def test_osworld_gives_the_same_score(case, peer, tmp_path):
        theirs = peer(case.metric, case.values(tmp_path), case.options)
        assert (0 if isinstance(theirs, str) else theirs) == pytest.approx(case.score, abs=1e-3), theirs
