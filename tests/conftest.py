import os
from pathlib import Path

import pytest
from hypothesis import settings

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
