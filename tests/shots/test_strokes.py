"""Strokes of simulated rallies, where the side of every contact is known, through cameras on all sides."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rallyflow.geometry.camera import Camera
from rallyflow.players.poses import NOBODY, PlayerPoses
from rallyflow.shots.strokes import Hit, name_kinds, swing_likelihoods
from rallyflow.shots.swing_network import JOINTS, KINDS, OFFSETS, mirror, swing_evidence
from rallyflow.skeletons.keypoint_names import COCO17, opposite
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import PLAYERS, simulate_rally
from rallyflow.training.strokes.swings import CAPTURE_FPS, SPAN, read_captured, seen_from

FPS = 20
CAMERAS = {
    "broadcast": Camera.looking_at((0, -30, 9), (0, -3, 0), 1.2),
    "court": Camera.looking_at((1, -18, 1.6), (0, 0, 0.5), 0.8),
    "corner": Camera.looking_at((-10, -17, 3), (0, -3, 0), 0.7),
    "side": Camera.looking_at((18, -2, 5), (0, 0, 0), 0.5),
}
MIRRORED = [COCO17.index(opposite(name)) for name in COCO17]


@cache
def played(seed=1):
    """Two right-handers' (frames, 2, 17, 3) joints, and each hit's frame, slot, place and stroke."""
    rally = simulate_rally(seed, 10)
    players = Film(rally, CAMERAS["court"]).players
    contacts = [contact for contact in rally.contacts if contact.label == "H"]
    times = np.arange(0, contacts[-1].time + 0.6, 1 / FPS)
    bodies = [[player.joints(time) for player in players] for time in times]
    joints = np.array([[[body.get(name, body["head"]) for name in COCO17] for body in pair] for pair in bodies])
    hits = []
    for contact in contacts:
        slot = PLAYERS.index(contact.player)
        right = (contact.position[0] - rally.players(np.array([contact.time]))[0, slot, 0]) * players[slot].facing
        stroke = contact.tag or ("forehand" if right > 0 else "backhand")
        hits.append((round(contact.time * FPS), slot, contact.position, stroke))
    return joints, hits


def name_strokes(hits, poses):
    """The first hit opens the rally, and is a serve if it is overhead."""
    names, likelihoods = [None] * len(hits), swing_likelihoods(hits, poses)
    for slot in (0, 1):
        own = [index for index, hit in enumerate(hits) if hit.slot == slot and likelihoods[index] is not None]
        kinds = (
            name_kinds(np.array([likelihoods[index] for index in own]), np.equal(own, 0), [None] * len(own))
            if own
            else []
        )
        for index, kind in zip(own, kinds, strict=True):
            names[index] = "serve" if kind == "overhead" else kind
    return names


def filmed(camera, left_handed=False):
    """The hits, the poses and the true strokes. Left-handers play the same rally in a mirrored world."""
    joints, contacts = played()
    flip = np.array([-1 if left_handed else 1, 1, 1])
    pixels = camera.project((joints[:, :, MIRRORED] if left_handed else joints) * flip)
    boxes = np.concatenate([pixels.min(axis=2), pixels.max(axis=2)], axis=2)
    poses = PlayerPoses(np.insert(pixels, 2, 1, axis=3), boxes, time=np.arange(len(boxes)) / FPS)
    hits = [Hit(frame, slot, camera.project(place * flip), camera) for frame, slot, place, _ in contacts]
    return hits, poses, [stroke for *_, stroke in contacts]


@pytest.mark.parametrize("left_handed", [False, True], ids=["right", "left"])
@pytest.mark.parametrize("view", CAMERAS)
def test_strokes_are_named_for_either_hand_from_any_side(view, left_handed):
    hits, poses, truth = filmed(CAMERAS[view], left_handed)
    assert set(truth) == {"serve", "forehand", "backhand"}
    assert name_strokes(hits, poses) == truth


@pytest.mark.parametrize("view", ["broadcast", "court"])
def test_from_behind_a_baseline_no_camera_is_needed(view):
    hits, poses, truth = filmed(CAMERAS[view])
    assert name_strokes([replace(hit, camera=None) for hit in hits], poses) == truth


def test_a_hidden_ball_leaves_the_swing_and_a_fitted_contact():
    hits, poses, truth = filmed(CAMERAS["broadcast"])
    places = [place for _, _, place, _ in played()[1]]
    fitted = [replace(hit, pixel=(np.nan, np.nan), contact=place) for hit, place in zip(hits, places, strict=True)]
    assert name_strokes(fitted, poses) == truth
    assert name_strokes([replace(hit, pixel=None) for hit in hits], poses) == truth


def test_a_hit_with_no_posed_hitter_has_no_name():
    hits, poses, truth = filmed(CAMERAS["court"])
    boxes = poses.boxes.copy()
    boxes[:, 1] = np.nan
    near_only = [stroke if hit.slot == 0 else None for hit, stroke in zip(hits, truth, strict=True)]
    assert name_strokes(hits, replace(poses, boxes=boxes)) == near_only
    strays = [Hit(-5, 0), Hit(10**6, 0), Hit(hits[1].frame, None), Hit(hits[1].frame, 3)]
    assert name_strokes(strays, poses) == [None] * 4
    assert name_strokes(hits, None) == [None] * len(hits)
    assert name_strokes([], poses) == []


def test_boxes_alone_tell_a_serve_by_the_ball_and_nothing_without_it():
    hits, poses, _ = filmed(CAMERAS["court"])
    boxes_only = replace(poses, keypoints=np.full_like(poses.keypoints, np.nan))
    assert name_strokes(hits[:1], boxes_only) == ["serve"]
    assert name_strokes([replace(hit, pixel=None) for hit in hits], boxes_only) == [None] * len(hits)


def test_a_mirrored_swing_is_the_other_hands():
    rng = np.random.default_rng(0)
    swings, azimuths = rng.normal(size=(5, len(OFFSETS), len(JOINTS), 2)), rng.uniform(-1.5, 1.5, 5)
    np.testing.assert_allclose(swing_evidence(mirror(swings), -azimuths), swing_evidence(swings, azimuths)[:, ::-1])


def test_the_packaged_network_fits_the_motion_that_it_was_trained_on(data):
    swings = read_captured(data / "lifting" / "tennis.npz")
    azimuths = np.random.default_rng(0).uniform(-1.5, 1.5, len(swings.kinds))
    joints = swings.joints[:, np.rint((SPAN + OFFSETS) * CAPTURE_FPS).astype(int)]
    evidence = swing_evidence(seen_from(joints, azimuths, np.zeros_like(azimuths)), azimuths)
    assert (evidence.reshape(-1, 2 * len(KINDS)).argmax(axis=1) == swings.kinds).mean() > 0.95


def test_an_empty_slot_is_named_for_whoever_has_it_nearest_in_time():
    person = np.array([[0, NOBODY], [NOBODY, NOBODY], [NOBODY, NOBODY], [1, NOBODY]])
    poses = PlayerPoses(np.zeros((4, 2, 17, 3)), np.zeros((4, 2, 4)), first_frame=10, person=person)
    assert [poses.name(frame, 0) for frame in range(9, 15)] == list("AAABBB")
    assert (poses.name(10, 1), poses.name(10, 2), replace(poses, person=None).name(10, 0)) == ("far", "near2", "near")


def test_naming_strokes_needs_no_torch():
    check = "import sys, rallyflow.shots.strokes; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
