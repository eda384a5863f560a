"""Which readings are taken for a player who was sighted 100 pixels tall, at 0 s and at 2 s."""

from types import SimpleNamespace

import numpy as np
import pytest

from rallyflow.players.follower import Follower
from rallyflow.players.people import Person


def seen(stature, time=0.0):
    return SimpleNamespace(time=time, stature=stature, hips=np.zeros(2), colours=np.full((2, 3), 200.0), evidence=0.8)


@pytest.fixture
def follower():
    return Follower(Person([seen(100, 0.0), seen(100, 2.0)]))


@pytest.mark.parametrize("change", [1.7, 1 / 1.7])
def test_a_player_may_run_to_or_from_the_camera_between_sightings(follower, change):
    for time in np.linspace(0, 1, 26):
        body = seen(100 * change**time)
        assert follower.accepts(body, time)
        follower.update(body, time)
    assert not follower.accepts(body, 1.5), "once lost, a player is known by the sightings alone"


@pytest.mark.parametrize("stature", [60, 170])
def test_somebody_of_another_size_who_steps_in_is_refused(follower, stature):
    follower.update(seen(100), 1.0)
    assert follower.accepts(seen(110), 1.04)
    assert not follower.accepts(seen(stature), 1.04)
