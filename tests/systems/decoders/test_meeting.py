"""rallyarb_plus with a court, on shots that are integrated step by step."""

from dataclasses import replace

import numpy as np
import pytest

from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate
from rallyflow.events.systems.rallyarb_plus.meeting import weigh_by_flights
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.shots import observe, play_shots

CAMERA = Camera.looking_at((0.5, -19, 3), (0, -2, 0), 0.6, 1920, 1080)
SHOTS = play_shots(np.random.default_rng(0), ["in"] * 5)
TRACK, EVENTS = observe(SHOTS, CAMERA, 50, 0.7, np.random.default_rng(0))
CAMERAS = CourtCameras.fixed(CAMERA, len(TRACK), 1920, 1080)
DOUBTED = SHOTS[3].time


def draft(label, time, confidence=0.95, time_sd=0.01):
    kind = "far hit" if label == "H" else "far bounce"
    return Candidate(label, time, time_sd, {kind: confidence}, False), Event(round(time * 50), time, label)


def weighed(hit, track=TRACK, cameras=CAMERAS):
    """What becomes of a draft among the rally's true events."""
    others = [draft(event.label, event.time) for event in EVENTS.events if abs(event.time - DOUBTED) > 0.02]
    candidates = weigh_by_flights(sorted([*others, hit], key=lambda pair: pair[1].time), track, cameras, None)
    return min((each for each in candidates if each.label == "H"), key=lambda each: abs(each.time - hit[0].time))


@pytest.mark.parametrize("error", [-0.08, 0.08])
def test_a_hidden_hit_is_timed_where_its_flights_meet(error):
    track = replace(TRACK, detected=TRACK.detected & (abs(TRACK.time - DOUBTED) > 0.15))
    hit = weighed(draft("H", DOUBTED + error, 0.5, time_sd=0.08), track)
    assert hit.time == pytest.approx(DOUBTED, abs=0.03)
    assert hit.confidence("far hit") == pytest.approx(2 / 3)


def test_a_hit_that_no_flight_leaves_is_doubted_unless_there_is_no_court():
    track = replace(TRACK, detected=TRACK.detected & (abs(TRACK.time - DOUBTED - 1.2) > 1.2))
    hit = draft("H", DOUBTED, 0.5)
    assert weighed(hit, track).confidence("far hit") < 0.45
    assert weighed(hit, track, CourtCameras.unseen(len(TRACK), 1920, 1080)).confidence("far hit") == 0.5
