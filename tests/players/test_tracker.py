"""Which landmarks are taken for a player who was detected 100 pixels tall, at 0 s and at 2 s."""

from types import SimpleNamespace

import numpy as np
import pytest

from rallyflow.players.tracker import PersonTracker
from rallyflow.players.tracklets import Tracklet


def seen(height, time=0.0):
    """Stands in for both a detection and landmarks."""
    return SimpleNamespace(
        frame=round(25 * time),
        time=time,
        hips=np.zeros(2),
        height=height,
        stabilised_feet=np.zeros(2),
        stabilised_height=height,
        colours=np.full((2, 3), 200.0),
        confidence=0.8,
        foreground_share=1.0,
    )


@pytest.fixture
def tracker():
    return PersonTracker(Tracklet([seen(100, 0.0), seen(100, 2.0)]))


@pytest.mark.parametrize("change", [1.7, 1 / 1.7])
def test_a_player_may_run_to_or_from_the_camera_between_detections(tracker, change):
    for time in np.linspace(0, 1, 26):
        landmarks = seen(100 * change**time)
        assert tracker.accepts(landmarks, time)
        tracker.update(landmarks, time)
    assert not tracker.accepts(landmarks, 1.5), "once lost, a player is known by the detections alone"


@pytest.mark.parametrize("height", [60, 170])
def test_somebody_of_another_size_who_steps_in_is_refused(tracker, height):
    tracker.update(seen(100), 1.0)
    assert tracker.accepts(seen(110), 1.04)
    assert not tracker.accepts(seen(height), 1.04)
