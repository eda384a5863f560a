"""rallyarb_plus from track to events."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.decoder import decode
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.viewpoints import broadcast_camera

CAMERAS = {
    "broadcast": broadcast_camera(),
    "fence": Camera.looking_at((0.5, -20, 3.5), (0, -3, 0), 0.6, 1920, 1080),
    "ground": Camera.looking_at((-1, -19, 0.6), (0, 0, 1), 0.55),
    "corner": Camera.looking_at((8, -18, 3), (0, -3, 0), 0.55, 640, 480),
}


def hidden(track, time, seconds):
    return replace(track, detected=track.detected & (abs(track.time - time) > seconds / 2))


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("fps", [24, 30000 / 1001, 60, 120])
def test_every_contact_is_timed_and_given_to_its_side(rallyarb_plus, make_scene, camera, fps):
    scene = make_scene(2, CAMERAS[camera])
    events = rallyarb_plus(scene.track(fps))
    assert [(event.label, event.player) for event in events] == [(c.label, c.player) for c in scene.live]
    assert [event.time for event in events] == pytest.approx([contact.time for contact in scene.live], abs=1 / 24)


def test_contacts_are_placed_between_frames(rallyarb_plus, scene):
    events = rallyarb_plus(scene.track(25))
    places = scene.camera.project(np.array([contact.position for contact in scene.live]))
    errors = [event.evidence["contact_time"] - contact.time for event, contact in zip(events, scene.live, strict=True)]
    assert np.abs(errors).mean() < 0.005
    assert np.abs([(event.x, event.y) for event in events] - places).mean() < 2


def test_hits_behind_the_player_are_timed_across_the_gap(rallyarb_plus, scene):
    track = scene.track(50)
    for contact in scene.live[2::2]:
        track = hidden(track, contact.time + 0.03, 0.3)
    events = rallyarb_plus(track)
    assert [event.time for event in events] == pytest.approx([contact.time for contact in scene.live], abs=0.06)


FAINT_FAR_HIT = pytest.param(
    6, marks=pytest.mark.xfail(strict=True, reason="0.1 s from the end, it is under min_confidence")
)


@pytest.mark.parametrize("index", [2, 4, FAINT_FAR_HIT, 8])
def test_a_hit_in_the_first_or_last_frames_is_found_and_one_just_outside_is_not(rallyarb_plus, scene, index):
    track, hit = scene.track(), scene.live[index].time

    def hits_near(part):
        return sum(event.label == "H" and abs(event.time - hit) < 0.3 for event in rallyarb_plus(part))

    assert [hits_near(track.between(hit + edge)) for edge in (-0.1, 0.15)] == [1, 0]
    assert [hits_near(track.between(0, hit + edge)) for edge in (0.1, -0.15)] == [1, 0]


def test_a_jump_to_a_distractor_makes_no_event(rallyarb_plus, scene):
    track = scene.track()
    jumped = abs(track.time - (scene.live[2].time + scene.live[3].time) / 2) < 0.1
    track.xy[jumped] = (300, 200) + 4 * np.arange(jumped.sum())[:, None]
    assert scene.verdicts(track, rallyarb_plus(track)) == {"correct"}


def test_a_panning_hand_held_camera(rallyarb_plus, scene):
    track = scene.track()
    sway = np.column_stack([40 * np.sin(0.9 * track.time) + 2 * np.sin(11 * track.time), 2 * np.cos(9 * track.time)])
    assert scene.verdicts(track, rallyarb_plus(replace(track, xy=track.xy + sway))) == {"correct"}


def test_volleys_and_lobs_do_not_break_the_order(rallyarb_plus, make_scene):
    scenes = [make_scene(seed, shots=8, variety=1.0) for seed in range(8)]
    assert sum("".join(contact.label for contact in scene.live).count("HH") for scene in scenes) >= 5
    verdicts = [m.verdict(()) for scene in scenes for m in scene.matches(scene.track(), rallyarb_plus(scene.track()))]
    assert verdicts.count("correct") >= 0.95 * len(verdicts)


def test_dead_bounces_are_reported_only_on_request(make_scene):
    scene = make_scene(1, shots=3, ending="net")
    track = scene.track(times=np.arange(0, scene.rally.duration, 1 / 30))
    live, every = (decode(track, None, RallyArbPlus(dead_bounces=asked)).events for asked in (False, True))
    assert scene.verdicts(track, live) == {"correct"}
    assert every[: len(live)] == live
    assert {(event.label, event.tag) for event in every[len(live) :]} == {("B", "dead")}


def test_only_the_serve_is_called_one(rallyarb_plus, scene):
    assert [event.evidence["serve"] for event in rallyarb_plus(scene.track())] == [c.tag == "serve" for c in scene.live]


LOAD_THE_NETWORK = """
import os, sys

def stop_telemetry(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"

sys.addaudithook(stop_telemetry)
from rallyflow.events.systems.rallyarb_plus import decoder, network
network.load_network()
assert not {"torch", "onnx", "onnxscript"} & set(sys.modules)
"""


def test_the_network_loads_with_no_training_library_and_no_telemetry():
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", LOAD_THE_NETWORK], check=True, env=environment)
