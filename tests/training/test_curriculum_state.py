import pytest
from helpers import TASK

import deskgym


@pytest.mark.parametrize("damage", [{"level": "expert"}, {"recent": [2]}, {"scores": None}, {"generator": [1]}])
def test_a_damaged_state_is_refused_and_changes_nothing(damage):
    curriculum = deskgym.Curriculum(TASK)
    earlier = curriculum.state_dict()
    curriculum.record(curriculum.sample()[0], 1)
    later = curriculum.state_dict()
    with pytest.raises(deskgym.UsageError, match="damaged"):
        curriculum.load_state_dict(earlier | damage)
    assert curriculum.state_dict() == later
