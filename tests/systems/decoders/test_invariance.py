"""Mirroring a track, changing its resolution or shifting it in time moves no event by more than a frame."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rallyflow.ball.files import read_track
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.decoder import decode
from rallyflow.players.files import read_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.training.events.play import random_rally
from rallyflow.training.events.tracks import simulate_track

few = settings(max_examples=6)


def faulty_track(seed):
    rng = np.random.default_rng(seed)
    return simulate_track(rng, [random_rally(rng) for _ in range(3)], seconds=10).track


faulty_tracks = st.integers(0, 10**6).map(faulty_track)


def mirrored(track):
    return replace(track, xy=track.xy * (-1, 1) + (track.width, 0))


def resized(track, factor):
    return replace(track, xy=track.xy * factor, width=round(track.width * factor), height=round(track.height * factor))


def delayed(track, frames):
    """With empty frames in front."""
    return replace(
        track,
        time=np.arange(frames + len(track)) / track.fps,
        xy=np.vstack([np.full((frames, 2), np.nan), track.xy]),
        detected=np.append(np.zeros(frames, bool), track.detected),
    )


def assert_same(events, others, shift=0):
    assert [(event.label, event.player) for event in others] == [(event.label, event.player) for event in events]
    assert all(abs(other.frame - shift - event.frame) <= 1 for event, other in zip(events, others, strict=True))


@few
@given(faulty_tracks)
def test_mirroring(either_decoder, track):
    assert_same(either_decoder(track), either_decoder(mirrored(track)))


@few
@given(faulty_tracks, st.sampled_from([0.5, 1.5, 2, 3]))
def test_resolution(either_decoder, track, factor):
    assert_same(either_decoder(track), either_decoder(resized(track, factor)))


@few
@given(faulty_tracks, st.integers(1, 2000))
def test_empty_frames_in_front(either_decoder, track, frames):
    assert_same(either_decoder(track), either_decoder(delayed(track, frames)), frames)


def test_a_span_late_in_a_video_keeps_its_frame_numbers(either_decoder, scene):
    track, shift = scene.track(), 90_007
    poses = scene.poses(track)
    late = replace(track, time=track.time + shift / track.fps, first_frame=shift)
    events = either_decoder(late, replace(poses, first_frame=shift))
    assert_same(either_decoder(track, poses), events, shift)
    assert [event.time for event in events] == pytest.approx([event.frame / track.fps for event in events])


def test_threads_change_nothing():
    track = simulate_track(np.random.default_rng(0), [random_rally(np.random.default_rng(0))], seconds=40).track
    assert decode(track, None, RallyArbPlus(), threads=4) == decode(track, None, RallyArbPlus())


@pytest.mark.parametrize("name", ["felix", "clay_am_40s", "hard_pro_40s"])
def test_real_tracks_mirrored_resized_and_delayed(either_decoder, data, name):
    track = read_track(data / "tracks" / f"{name}_event.json")
    assert_same(either_decoder(track), either_decoder(delayed(resized(mirrored(track), 2 / 3), 137)), 137)


def test_real_poses_mirrored_and_resized(either_decoder, data):
    path = data / "tracks" / "tennis_demo3_event.json"
    track, poses = read_track(path), read_poses(path)
    keypoints = (poses.keypoints * (-1, 1, 1) + (track.width, 0, 0)) * (2, 2, 1)
    boxes = (poses.boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + (track.width, 0, track.width, 0)) * 2
    changed = either_decoder(resized(mirrored(track), 2), PlayerPoses(keypoints, boxes))
    assert_same(either_decoder(track, poses), changed)
