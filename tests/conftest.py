import os
import re
import signal
from collections import defaultdict
from pathlib import Path

import pytest
from helpers import by_commit
from hypothesis import settings
from vendors import Vendors

from deskgym.core import leases
from deskgym.core.desktop import DesktopSpec
from deskgym.providers.sandbox import SandboxProvider

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")
# A script's background jobs ignore Ctrl+C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test may reach the user's own engine, cloud or hypervisor, or ask a metadata service for credentials.
for name in list(os.environ):
    if re.match("(OSWORLD_)?(ALIYUN|AWS|AZURE|GCP|GOOGLE|VOLCENGINE)_|RAY_ADDRESS|DESKGYM_(REMOTE|SPOT|CLOUD)", name):
        del os.environ[name]
os.environ |= dict.fromkeys(("DOCKER_HOST", "CONTAINER_HOST"), "unix:///nonexistent/engine")
os.environ |= dict.fromkeys(("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "CLOUDSDK_CONFIG"), "/nonexistent")
os.environ |= dict.fromkeys(
    ("AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK", "ALIBABA_CLOUD_ECS_METADATA_DISABLED"), "true"
)
os.environ |= {"DESKGYM_QEMU_ACCEL": "tcg", "DESKGYM_MACHINE_KEY": "a key for tests", "RAY_USAGE_STATS_ENABLED": "0"}


def pytest_addoption(parser):
    parser.addoption(
        "--every-case", action="store_true", help="Run all cases of the tests that are `sampled` or `lengthy`."
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--every-case") or config.option.keyword or any("::" in each for each in config.args):
        return
    cases = defaultdict(list)
    for item in items:
        if marker := item.get_closest_marker("sampled"):
            cases[item.path, item.originalname, marker.args[0]].append(item)
    left_out = [it for (*_, count), each in cases.items() for it in by_commit().sample(each, max(0, len(each) - count))]
    lengthy = sorted({item.path for item in items if item.get_closest_marker("lengthy")})
    chosen = by_commit().choice(lengthy or [None])
    left_out += [item for item in items if item.get_closest_marker("lengthy") and item.path != chosen]
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=left_out)


@pytest.fixture(autouse=True)
def watchdog():
    """It ends with each test, as it would with a process, and destroys what the test has left."""

    def end():
        if process := leases._watchdog._process:
            process.communicate(timeout=60)
            leases._watchdog.forget()

    yield end
    end()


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
