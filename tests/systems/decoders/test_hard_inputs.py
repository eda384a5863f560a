"""Tracks as real videos give them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import RallyflowWarning
from rallyflow.events.event import Events
from rallyflow.events.reading import read_events
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.decoder import decode
from rallyflow.events.writing import write_events
from rallyflow.players.poses import PlayerPoses

pytestmark = pytest.mark.filterwarnings("error")


def track_of(xy, fps=30.0, cuts=()):
    xy = np.array(xy, float).reshape(-1, 2)
    return BallTrack(np.arange(len(xy)) / fps, xy, np.isfinite(xy[:, 0]), fps, 1280, 720, cuts=cuts)


def test_a_rate_that_drops_midway(either_decoder, scene):
    change = (scene.live[4].time + scene.live[5].time) / 2
    times = np.append(np.arange(0, change, 1 / 30), np.arange(change, scene.times(30)[-1], 1 / 24) + 1 / 24)
    track = scene.track(len(times) / times[-1], times)
    events = either_decoder(track, scene.poses(track))
    assert scene.verdicts(track, events) <= {"correct", "missed"}
    assert sum(event.time > change for event in events) >= 6
    assert all(event.time == times[event.frame] for event in events)


def test_every_sixth_frame_a_copy(either_decoder, scene):
    track = scene.track(30)
    padded = replace(scene.track(30, np.floor(track.time * 25 + 0.5) / 25), time=track.time)
    poses = scene.poses(track)
    events = either_decoder(padded, poses)
    assert scene.verdicts(track, events) <= {"correct", "missed"}
    assert len(events) >= 0.8 * len(scene.live)


def test_no_event_is_made_of_a_cut(either_decoder, scene):
    """Played backwards from the cut, the flight turns as sharply as at a hit."""
    flight = scene.track().between(scene.live[2].time + 0.1, scene.live[3].time - 0.1).xy
    xy = np.vstack([flight, flight[::-1]])
    assert all(abs(event.frame - len(flight)) > 2 for event in either_decoder(track_of(xy, cuts=(len(flight),))))


def test_rally_close_up_black_rally(either_decoder, scene):
    rally = scene.track().xy
    start = len(rally) + 90
    track = track_of(np.vstack([rally, np.full((90, 2), np.nan), rally]), cuts=(len(rally), start - 30, start))
    frames = [event.frame for event in either_decoder(scene.track())]
    assert [event.frame for event in either_decoder(track)] == frames + [start + frame for frame in frames]


def test_nothing_is_found_in_a_long_pause(rallyarb_plus, scene):
    rally = scene.track().xy
    events = rallyarb_plus(track_of(np.vstack([rally, np.full((3000, 2), np.nan), rally])))
    assert [event.label for event in events] == [contact.label for contact in scene.live] * 2


@pytest.mark.parametrize(
    "xy",
    [[], [(5, 5)], [(np.nan, np.nan)] * 300, [(400, 500)] * 300, [(300 + x, 500) for x in range(300)]],
    ids=["no frames", "one frame", "no ball", "a resting ball", "a rolling ball"],
)
def test_no_ball_in_play_gives_no_events(either_decoder, xy):
    assert either_decoder(track_of(xy)) == ()


def test_bridged_points_are_no_evidence(either_decoder, scene):
    assert either_decoder(replace(scene.track(), detected=np.zeros(len(scene.track()), bool))) == ()


@settings(max_examples=15)
@given(st.lists(st.none() | st.tuples(st.integers(-50, 1400), st.integers(-50, 800)), max_size=60))
def test_any_points_give_a_valid_file(either_decoder, tmp_path_factory, points):
    events = Events(30.0, either_decoder(track_of([point or (np.nan, np.nan) for point in points])))
    path = tmp_path_factory.mktemp("events") / "events.json"
    write_events(events, path)
    assert read_events(path) == events
    assert all(0 <= event.frame < len(points) for event in events.events)


def test_typed_corners_make_no_event_in_empty_rows(scene):
    track = scene.track()
    track = replace(track, detected=track.detected & (abs(track.time - scene.live[5].time) < 1.8))
    cameras = CourtCameras.fixed(scene.camera, len(track), track.width, track.height)
    frames = [event.frame for event in decode(track, None, RallyArbPlus(), cameras=cameras).events]
    assert track.frames[track.detected][0] <= min(frames) < max(frames) <= track.frames[track.detected][-1]


def test_absent_players_change_nothing(either_decoder, scene):
    absent = PlayerPoses(np.full((50, 2, 17, 3), np.nan), np.full((50, 2, 4), np.nan))
    assert either_decoder(scene.track(), absent) == either_decoder(scene.track())


def test_in_doubles_the_hit_goes_to_the_partner_who_swung(either_decoder, scene):
    track = scene.track()
    poses = scene.poses(track)
    aside = np.sign(track.width / 2 - poses.boxes[..., :1].mean(axis=0)) * 450
    idle = PlayerPoses(
        poses.keypoints[[0] * len(track)] + aside[..., None] * (1, 0, 0), poses.boxes + aside * (1, 0, 1, 0)
    )
    doubles = PlayerPoses(np.hstack([idle.keypoints, poses.keypoints]), np.hstack([idle.boxes, poses.boxes]))
    hits = [m for m in scene.matches(track, either_decoder(track, doubles)) if m.predicted and m.event.label == "H"]
    assert len(hits) >= 5
    assert [hit.predicted.player for hit in hits] == [f"{hit.annotated.player}2" for hit in hits]


def test_a_slow_camera_gets_a_warning(rallyarb_plus, scene):
    with pytest.warns(RallyflowWarning, match="At 12 frames a second"):
        rallyarb_plus(scene.track(12))
