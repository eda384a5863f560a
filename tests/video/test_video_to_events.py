"""One rally, stored in every way that makes false corners in a track, must give its own events and no others."""

import numpy as np
import pytest

from rallyflow import api
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera

FILM = Film(simulate_rally(1, 4), broadcast_camera(640, 360))
START, SECONDS = 1.2, 3.6
TIMES = np.arange(round(25 * SECONDS)) / 25
TRUE = [(contact.label, contact.time - START) for contact in FILM.rally.contacts if 0 < contact.time - START < SECONDS]


def filmed(times, shown=None):
    return [(time, FILM.image(START + at)) for time, at in zip(times, times if shown is None else shown, strict=True)]


def assert_events(video, expected):
    events = api.find_events(video, poses=False, threads=1).events
    assert [(event.label, event.time) for event in events] == [
        (label, pytest.approx(time, abs=0.08)) for label, time in expected
    ]


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_rotation_tag(tmp_path, encode, rotation):
    assert {label for label, _ in TRUE} == {"B", "H"}
    assert_events(encode(tmp_path / "rally.mp4", filmed(TIMES), rotation=rotation), TRUE)


def test_a_rate_that_drops_in_mid_flight(tmp_path, encode):
    times = np.concatenate([np.arange(51) / 30, 1.7 + np.arange(46) / 24])
    assert_events(encode(tmp_path / "rally.mp4", filmed(times), rate=30), TRUE)


def test_25_fps_padded_to_30(tmp_path, encode):
    times = np.arange(round(30 * SECONDS)) / 30
    assert_events(encode(tmp_path / "rally.mp4", filmed(times, np.floor(25 * times + 1e-6) / 25), rate=30), TRUE)


def test_the_rally_twice_with_black_frames_between(tmp_path, encode):
    rally = [image for _, image in filmed(TIMES)]
    images = [*rally, *[np.zeros_like(rally[0])] * 5, *rally]
    video = encode(tmp_path / "rally.mp4", ((index / 25, image) for index, image in enumerate(images)))
    assert_events(video, TRUE + [(label, time + SECONDS + 5 / 25) for label, time in TRUE])
