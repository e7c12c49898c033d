"""The public names, arguments, flags, routes and tools are those of `public_names.txt`."""

import json

import pytest
from commands import report
from helpers import HERE
from public_names import public_names, recorded


@pytest.fixture(scope="module")
def today():
    return public_names()


def test_nothing_public_is_gone(today):
    optional = {line.replace("=)", ")") for line in today}  # An argument may gain a default.
    assert not sorted(recorded() - today - optional)


def test_nothing_becomes_public_unnoticed(today):
    assert not sorted(today - recorded()), "Make it private, or run tests/public_names.py"


def keys(value, path=""):
    if isinstance(value, dict):
        return {each for key, inner in value.items() for each in (f"{path}.{key}", *keys(inner, f"{path}.{key}"))}
    return {each for inner in value for each in keys(inner, path)} if isinstance(value, list) else set()


def test_a_report_keeps_its_keys():
    promised = keys(json.loads((HERE / "formats/report.json").read_bytes()))
    assert not sorted(promised - keys(report(HERE / "formats/run-1")))
