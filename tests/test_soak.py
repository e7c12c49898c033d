"""A short soak. `soak.py` plays the long one."""

import os
import subprocess
import sys

import pytest
from helpers import HERE

pytestmark = [pytest.mark.alone, pytest.mark.lengthy, pytest.mark.skipif(os.geteuid() != 0, reason="It takes root")]


@pytest.mark.timeout(900)
def test_kills_and_a_full_disk_lose_nothing_and_leave_nothing(provider):
    command = [sys.executable, HERE / "soak.py", "--episodes", "20", "--runs", "light", "--pause", "4"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stdout.endswith("Clean: 20 episodes.\n"), ended.stdout + ended.stderr
