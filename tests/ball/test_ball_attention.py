"""Dead time is skimmed, and no rally is lost to that."""

import cv2
import numpy as np
import pytest

from rallyflow.ball import detect
from rallyflow.ball.attention import first_hits
from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings
from rallyflow.video.measure import TimelineMeter, measure_timeline
from rallyflow.video.onsets import Onsets
from rallyflow.video.reader import open_video

FPS, SECONDS, CUT, FLIGHT = 60, 7, 190, range(331, 337)
"""The flight is so brief that it lies between two glances."""


def place(frame):
    return 200 + 12 * (frame - FLIGHT[0]), 150


@pytest.fixture(scope="module")
def video(tmp_path_factory, encode):
    """Somebody walks through a pause, which has a cut."""
    courts = [np.full((360, 640, 3), colour, np.uint8) for colour in ((190, 100, 60), (60, 95, 150))]

    def image(frame):
        picture = cv2.rectangle(courts[frame >= CUT].copy(), (50 + frame, 250, 15, 45), (30, 30, 40), -1)
        return cv2.circle(picture, place(frame), 2, (220, 235, 110), -1, cv2.LINE_AA) if frame in FLIGHT else picture

    frames = ((frame / FPS, image(frame)) for frame in range(FPS * SECONDS))
    options = {"preset": "superfast", "bf": "3", "x264-params": "b-adapt=0"}
    return open_video(encode(tmp_path_factory.mktemp("pause") / "a.mp4", frames, rate=FPS, **options))


def sound_at(time):
    times = np.arange(0.1, SECONDS, 0.3)
    return Onsets(times, np.where(np.abs(times - time) < 0.15, 5.0, -15.0), np.array([0, SECONDS]))


def test_skimming_decodes_fewer_frames_and_gives_the_timeline(video):
    meter, whole = TimelineMeter(video), measure_timeline(video)
    assert len(list(meter.views(lambda _: False))) < 0.6 * FPS * SECONDS
    skimmed = meter.timeline()
    assert (skimmed.time.tolist(), skimmed.key_rows.tolist()) == (whole.time.tolist(), whole.key_rows.tolist())
    assert skimmed.cuts == pytest.approx([CUT], abs=1)


def test_a_hits_sound_wakes_the_detector_for_its_toss_and_flight(video, monkeypatch):
    searched, propose = [], detect.propose
    monkeypatch.setattr(detect, "propose", lambda *call: searched.append(call[0].current.frame.time) or propose(*call))
    _, found = detect_ball(video, DetectionSettings(), sound_at(FLIGHT[0] / FPS))
    assert set(FLIGHT[1:]) <= set(found.frame[found.score > 0.5].tolist())
    asleep, woken = np.histogram(searched, [3.2, 4.2, 4.5, 5.5])[0][::2]
    assert asleep <= 9 and woken >= 30


def test_only_a_loud_sound_after_a_quiet_may_be_a_first_hit():
    time = np.arange(0, 20, 0.25)
    strength = np.random.default_rng(0).normal(-15, 1, len(time))
    strength[np.isin(time, [5, 6.25, 7.5, 8.75, 16])] = 10
    assert first_hits(Onsets(time, strength, np.array([0, 20]))).tolist() == [5, 16]
