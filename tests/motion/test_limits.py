from pathlib import Path

import pytest

from rallyflow.errors import InputError
from rallyflow.motion.recording import frames_between

DAY_AT_5_FPS = 24 * 3600 * 5


def test_a_day_of_motion_is_refused_but_an_hour_of_it_is_not():
    assert frames_between(Path("day.npy"), DAY_AT_5_FPS, 5, 3600, 7200) == range(18_000, 36_000)
    with pytest.raises(InputError, match=r"lasts 24\.0 hours, and the limit is 12"):
        frames_between(Path("day.npy"), DAY_AT_5_FPS, 5, None, None)
