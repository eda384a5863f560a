import numpy as np
import pytest

from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.athlete import THIGH_M, UPPER_ARM_M
from rallyflow.synthetic.film import BALL_COLOUR, Film
from rallyflow.synthetic.rally import PLAYERS, simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera

FILM = Film(simulate_rally(0, 6), broadcast_camera(), exposure=0)


def test_the_ball_is_painted_where_and_when_the_events_say():
    bounces = [contact for contact in FILM.rally.contacts if contact.label == "B" and contact.tag is None]
    events = [event for event in FILM.events(25).events if event.label == "B" and event.tag is None]
    assert len(bounces) >= 4
    for bounce, event in zip(bounces, events, strict=True):
        assert abs(event.time - bounce.time) <= 0.02
        assert FILM.image(bounce.time)[round(event.y), round(event.x)] == pytest.approx(BALL_COLOUR, abs=12)


def test_the_racket_meets_the_ball_at_each_hit():
    hits = [contact for contact in FILM.rally.contacts if contact.label == "H"]
    assert len(hits) >= 4
    for hit in hits:
        assert FILM.players[PLAYERS.index(hit.player)].joints(hit.time)["racket"] == pytest.approx(hit.position)


@pytest.mark.parametrize(
    ("start", "end", "length"), [("hip", "knee", THIGH_M), ("knee", "ankle", THIGH_M), ("elbow", "wrist", UPPER_ARM_M)]
)
def test_bones_keep_their_length(start, end, length):
    for time in np.linspace(0, FILM.rally.duration, 20):
        joints = FILM.players[0].joints(time)
        assert np.linalg.norm(joints[f"right_{start}"] - joints[f"right_{end}"]) == pytest.approx(length)


def test_events_outside_the_picture_are_tagged():
    sky = Film(FILM.rally, Camera.looking_at((0, -20, 2), (0, 0, 40), 2, 64, 48))
    assert sky.image(1).shape == (48, 64, 3)
    assert [(event.x, bool(event.tag)) for event in sky.events(25).events] == [(None, True)] * len(
        FILM.events(25).events
    )
