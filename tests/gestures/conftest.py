"""Everyday gestures, made as an agent makes them and judged by their effects.

tests/providers runs them again: test_rootless.py all of them, and test_podman.py those with `drag` in their name.
"""

import pytest
from reruns import chosen_provider


@pytest.fixture(scope="session")
def provider():
    with chosen_provider() as chosen:
        yield chosen
