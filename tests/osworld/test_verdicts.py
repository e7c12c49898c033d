"""The scores that OSWorld's own metrics gave to real files."""

import json
import os
from pathlib import Path

import pytest

from deskgym.osworld import evaluation, schema
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Folder
from deskgym.osworld.loader import read_json
from deskgym.osworld.parts import GETTERS, METRICS

RECORDED = Path(os.environ.get("OSWORLD_DATA", "absent"), "verdicts.jsonl")
LINES = [json.loads(line) for line in RECORDED.read_text().splitlines()] if RECORDED.exists() else []


@pytest.mark.parametrize("line", LINES, ids=lambda line: f"{line['func']}-{line['task'][-12:]}-{line['case']}")
def test_a_recorded_verdict_is_matched(line, osworld_data, tmp_path):
    file = schema.parse(read_json(osworld_data / "examples" / f"{line['task']}.json"), line["task"])
    entry = file.evaluator.entries[line["check"]]
    folder = Folder(tmp_path, Assets(file.id, osworld_data / "cache"))
    values = [folder.save(entry.result.keys["dest"], (osworld_data / line["file"]).read_bytes())]
    if entry.expected:
        values.append(GETTERS[entry.expected.type].function(folder, **entry.expected.keys))
    verdict = evaluation.judge(entry, METRICS[entry.func].function, values, folder)
    assert verdict.score == pytest.approx(line["score"], abs=1e-5), verdict.reason
