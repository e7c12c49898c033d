import os
import re
from pathlib import Path

import pytest
from hypothesis import settings
from vendors import Vendors

from deskgym.core.desktop import DesktopSpec
from deskgym.providers.sandbox import SandboxProvider

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def provider():
    sandbox = SandboxProvider()
    sandbox.prepare()
    return sandbox


@pytest.fixture
def desktop(provider):
    """A new desktop for one test."""
    with provider.start(DesktopSpec()) as started:
        yield started


@pytest.fixture(scope="module")
def kept_desktop(provider):
    """One desktop for the tests of a module that do it no harm."""
    with provider.start(DesktopSpec()) as started:
        yield started


@pytest.fixture(scope="session")
def osworld_data():
    if "OSWORLD_DATA" not in os.environ:
        pytest.skip("OSWORLD_DATA does not name a folder of OSWorld's tasks")
    return Path(os.environ["OSWORLD_DATA"])


@pytest.fixture
def vendors(monkeypatch):
    """The stand-in for every paid service. A request that breaks a vendor's rule fails the test."""
    for name in list(os.environ):
        if re.match("ANTHROPIC_|OPENAI_|AZURE_|GEMINI_|GENAI_|GOOGLE_|AWS_|CLOUD_ML_|TOGETHER_|GROQ_|DASHSCOPE_", name):
            monkeypatch.delenv(name)
    with Vendors() as server:
        for name, value in server.variables().items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()
    assert not server.rejected, server.rejected[0]
