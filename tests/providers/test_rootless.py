"""An ordinary user who has subordinate ids, and may make no control groups."""

import pwd
import sys
from pathlib import Path

import pytest
from ordinary_user import lend_image, ordinary_user
from own_ray import needs_root
from reruns import GESTURES, STARVING, rerun, small_host

pytestmark = [pytest.mark.alone, pytest.mark.timeout(1800), needs_root]


@pytest.fixture(scope="module")
def user(provider):
    uid = pwd.getpwnam("nobody").pw_uid
    with ordinary_user(uid, Path(__file__).parents[2], Path(sys.prefix)) as made:
        lend_image(made, uid, provider)
        yield made


@pytest.mark.fault("unexplained-exhaustion")
def test_a_kill_for_memory_is_an_error_only_if_it_was_the_hosts(user):
    with small_host():
        rerun(STARVING, user=user)


@pytest.mark.lengthy
def test_everyday_gestures_work(user):
    rerun(GESTURES, user=user)
