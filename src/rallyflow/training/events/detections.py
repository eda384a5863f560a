"""A simulated ball detector, with its misses and false detections.

Points are (..., 2) in picture widths, and NaN where nothing is detected. Each fault's strength is drawn anew for each
track, from a range that was chosen by looking at real trackers' output.
"""

import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.tennis import NET_HEIGHT
from rallyflow.training.events.noise import smooth_noise, smooth_shift
from rallyflow.training.events.play import Play

NEAR_PLAYER = 0
FAR_PLAYER = 1
CHEST_HEIGHT = 1.0
"""The height in metres of the middle of a player's body."""
CLUTTER_SIZE = np.array([1.1, 1.3])
"""Metres across and up from a simulated player's chest, within which arms and racket make the ball harder to find."""
BODY_HALF_SIZE = np.array([0.28, 0.8])
"""Half the width and height in metres of the part of the picture that a player hides."""
BODY_CENTRE = np.array([0.0, -0.05])
"""Metres in the picture from a player's chest to the middle of the part that they hide, with y down."""
FAR_COURT_OFFSET = 37
"""Metres from the court's middle to that of the court behind it."""


def project(camera: Camera, points: np.ndarray) -> np.ndarray:
    """(..., 2) where a camera sees (..., 3) points, in picture widths."""
    return camera.project(points) / camera.width


def is_detected(rng: np.random.Generator, play: Play, camera: Camera, times: np.ndarray, faults: float) -> np.ndarray:
    """(frames,) whether a simulated detector finds the ball. Misses come in runs, and mostly at the contacts.

    `faults` runs from 0, a person's labels, to 1, a detector that finds about half of the balls.
    """
    _, depth, height = play.ball.T
    difficulty = rng.uniform(0.3, 0.8) * rng.normal(size=len(times))
    difficulty += rng.uniform(0.4, 1) * smooth_noise(rng, times, 0.1)
    difficulty += rng.uniform(0.3, 1.1) * smooth_noise(rng, times, rng.uniform(0.3, 0.9))
    difficulty += _difficulty_from_players(rng, play, camera)
    for hit in play.hit_times:  # A ball fresh off the racket is blurred.
        strength = rng.uniform(0, 2.2)
        worst_time = hit + rng.uniform(0, 0.08)
        difficulty += strength * np.exp(-(((times - worst_time) / rng.uniform(0.04, 0.18)) ** 2))
    # A far ball is small, so harder to detect.
    difficulty += rng.uniform(0, 1.8) * np.clip((depth - rng.uniform(0, 8)) / 6, 0, 1)
    difficulty += rng.uniform(0, 1.5) * (height > rng.uniform(2.5, 5))  # A high ball is against the stands.
    difficulty += rng.uniform(0, 1.5) * play.is_before_serve
    difficulty += max(rng.uniform(-2, 4), 0) * _is_behind_net(play, camera)
    return difficulty < hardest_detected(faults)


def hardest_detected(faults: float) -> float:
    """The difficulty score from which a simulated detector misses the ball, given its fault level from 0 to 1."""
    return 4.6 - 4.2 * faults**0.6


def distractors(rng: np.random.Generator, play: Play, camera: Camera, times: np.ndarray, faults: float) -> np.ndarray:
    """(frames, distractors, 2) simulated false ball detections: rackets, heads, shoes, another ball, and flashes."""
    paths = [_limb(rng, play.players[:, player], camera, times) for player in (FAR_PLAYER, FAR_PLAYER, NEAR_PLAYER)]
    paths += [_loose_object(rng, camera, times, wander) for wander in (0, 0, rng.uniform(0, 0.06))]
    paths.append(_next_court_s_ball(rng, play, camera))
    is_shown = [comes_and_goes(rng, times, faults) for _ in paths]

    scatter = 0.04 * rng.normal(size=(2, len(times))).T
    is_at_player = rng.random(len(times)) < 0.5
    paths.append(np.where(is_at_player[:, None], paths[0], project(camera, play.ball)) + scatter)
    is_shown.append(rng.random(len(times)) < rng.uniform(0, 0.07) * faults)
    return np.where(np.array(is_shown)[..., None], paths, np.nan).swapaxes(0, 1)


def _difficulty_from_players(rng: np.random.Generator, play: Play, camera: Camera) -> np.ndarray:
    """(frames,) the added difficulty of detecting the ball: higher beside a player, and highest behind one."""
    difficulty = np.zeros(len(play.ball))
    for player in (NEAR_PLAYER, FAR_PLAYER):
        chest = np.column_stack([play.players[:, player], np.full(len(play.ball), CHEST_HEIGHT)])
        metres = (camera.project(play.ball) - camera.project(chest)) / camera.pixels_per_metre(chest)[:, None]
        difficulty += rng.uniform(0, 2) * np.nan_to_num(np.exp(-((metres / CLUTTER_SIZE) ** 2).sum(axis=1)))
        overlaps = (np.abs(metres - BODY_CENTRE) < BODY_HALF_SIZE * rng.uniform(0.9, (1.8, 1.15))).all(axis=1)
        difficulty += np.where(play.ball[:, 1] > chest[:, 1], 8, rng.uniform(0, 4)) * overlaps
    return difficulty


def _is_behind_net(play: Play, camera: Camera) -> np.ndarray:
    """(frames,) whether the ball is seen through the net or just over it, against the far court's lines."""
    (_, depth, height), (_, camera_depth, camera_height) = play.ball.T, camera.position
    height_at_net = camera_height + (height - camera_height) * camera_depth / (camera_depth - depth.clip(0))
    return (depth > 0) & (height_at_net < NET_HEIGHT + 0.3)


def _limb(rng: np.random.Generator, player: np.ndarray, camera: Camera, times: np.ndarray) -> np.ndarray:
    sideways = 0.45 * smooth_noise(rng, times, rng.uniform(0.15, 0.6))
    upwards = 0.45 * smooth_noise(rng, times, rng.uniform(0.15, 0.6))
    return project(camera, np.column_stack([player[:, 0] + sideways, player[:, 1], rng.uniform(0.3, 2) + upwards]))


def _loose_object(rng: np.random.Generator, camera: Camera, times: np.ndarray, wander: float) -> np.ndarray:
    """The path of a loose object on the court or in the picture, which strays by about `wander` picture widths."""
    on_court = project(camera, rng.uniform((-8, -6, 0), (8, 20, 2.5)))
    centre = on_court if rng.random() < 0.5 else rng.uniform(0, (1, camera.height / camera.width))
    return centre + wander * smooth_shift(rng, times, 0.8, 0.8) * (1, 0.5)


def _next_court_s_ball(rng: np.random.Generator, play: Play, camera: Camera) -> np.ndarray:
    """The path in the picture of a ball on a court beside or behind this one: the same play at another time."""
    if rng.random() < 0.6:
        offset = np.array([rng.choice([-1, 1]) * rng.uniform(11, 17), 0, 0])
    else:
        offset = np.array([rng.uniform(-9, 9), FAR_COURT_OFFSET, 0])
    return project(camera, np.roll(play.ball, rng.integers(len(play.ball)), axis=0) + offset)


def comes_and_goes(rng: np.random.Generator, times: np.ndarray, faults: float) -> np.ndarray:
    """(frames,) whether a simulated distractor is detected: in ragged runs, and more often by a worse detector."""
    score = smooth_noise(rng, times, rng.uniform(0.15, 0.7)) + 0.4 * rng.normal(size=len(times))
    return score > rng.uniform(0.2, 2.2) + 1.2 * (1 - faults)
