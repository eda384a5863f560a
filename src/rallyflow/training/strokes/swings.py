"""The stroke classifier's training swings: right-handers' motion capture, as a pose model might see it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.signal import find_peaks

from rallyflow.shots.swing_network import JOINTS, KINDS, MIRRORED, OFFSETS, TRUNK

CAPTURE_FPS = 25
CAPTURE_JOINTS = (
    "pelvis",
    *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")),
    *("thorax", "head"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist")),
)
CAPTURE_AXES = np.array([-1, -1, 1]) / 1000
"""The factors from the laboratory's millimetres to metres right, forward and up: its players hit towards -y."""
CAPTURE_KINDS = {"Derecha": "forehand", "Reves": "backhand", "Servicio": "overhead", "Remate": "overhead"}
"""The kind of stroke, by the Spanish word in a recording's name. A V before it is a volley."""
SPAN = 0.8
"""Seconds of a captured swing that are kept on either side of its contact with the ball."""
MIN_PEAK = 0.6
"""The share of a recording's highest wrist speed or height from which a peak is a stroke."""

TEMPO = (0.75, 1.5)
"""The range of the factor by which a captured swing is sped up. Those of the laboratory, with no ball, are slow."""
TIMING_SD = 0.07
"""Standard deviation in seconds of the simulated error in a hit's time."""
ELEVATION = (-0.5, 0.5)
"""The range of a simulated camera's downward angle in radians; negative from the front, which is seen mirrored."""
AIM_SD = 0.35
"""Standard deviation in radians of a stroke's direction from the court's axis."""
END_ON_SHARE = 0.6
"""The share of training swings that are viewed from behind a baseline. The rest are from any side."""
END_ON_SD = 0.2
"""Standard deviation in radians of a simulated camera's bearing from the court's axis, behind a baseline."""
SHAPE_SD = 0.08
"""The standard deviation of each entry of a random linear map of a swing's 2D joints: another build, roll or lens."""
NOISE = (0.02, 0.2)
"""The range of the noise on a swing's 2D joints, as a share of the body's spread: from near players to far ones."""
CONFUSION = 0.25
"""The highest share of a swing's poses with left and right swapped, with wrists astray, or missing."""


@dataclass(frozen=True)
class Swings:
    """Captured swings, each with its contact in its middle frame."""

    joints: np.ndarray
    """(swings, frames, JOINTS, 3) the joints' positions in metres: right, forward and up."""
    kinds: np.ndarray
    """(swings,) each swing's kind of stroke, as an index of KINDS."""
    players: np.ndarray
    """(swings,) the name of each swing's player."""

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(self.joints[chosen], self.kinds[chosen], self.players[chosen])


def read_captured(path: Path) -> Swings:
    """The swings in Tennis-MoCap's recordings, each of which repeats one stroke."""
    joints, kinds, players = [], [], []
    half = round(SPAN * CAPTURE_FPS)
    with np.load(path) as recordings:
        for name, recording in recordings.items():
            kind = next(kind for word, kind in CAPTURE_KINDS.items() if word in name)
            motion = recording[:, [CAPTURE_JOINTS.index(joint) for joint in JOINTS]] * CAPTURE_AXES
            for frame in _contacts(motion, kind):
                if half <= frame < len(motion) - half:
                    joints.append(motion[frame - half : frame + half + 1])
                    kinds.append(KINDS.index(kind))
                    players.append(name.partition("_")[0])
    return Swings(np.array(joints), np.array(kinds), np.array(players))


def _contacts(motion: np.ndarray, kind: str) -> list[int]:
    """The contact frames in a captured recording: where the racket hand is highest, or fastest towards the net.

    There are none in a recording whose player is not turned as its stroke needs: it is misnamed, or faces another way.
    """
    left, right, wrist = (motion[:, JOINTS.index(name)] for name in ("left_shoulder", "right_shoulder", "right_wrist"))
    across, ahead, _ = (right - left).mean(axis=0)
    if across < 0 or (ahead > 0) != (kind == "backhand"):
        return []
    signal = wrist[:, 2] - np.median(right[:, 2]) if kind == "overhead" else np.gradient(wrist[:, 1])
    return find_peaks(signal, MIN_PEAK * np.quantile(signal, 0.99), distance=CAPTURE_FPS)[0].tolist()


def random_views(swings: Swings, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Random swings as 2D joints with a pose model's errors, their azimuths, and their strokes, equally likely."""
    shares = 1 / np.bincount(swings.kinds)[swings.kinds]
    drawn = rng.choice(len(shares), count, p=shares / shares.sum())
    offsets = OFFSETS * rng.uniform(*TEMPO, (count, 1)) + rng.normal(0, TIMING_SD, (count, 1))
    frames = np.rint((SPAN + offsets.clip(-SPAN, SPAN)) * CAPTURE_FPS).astype(int)
    is_end_on = rng.random(count) < END_ON_SHARE
    azimuths = np.where(is_end_on, rng.normal(0, END_ON_SD, count), rng.uniform(-np.pi / 2, np.pi / 2, count))
    aims = azimuths + rng.normal(0, AIM_SD, count)
    joints = seen_from(swings.joints[drawn[:, None], frames], aims, rng.uniform(*ELEVATION, count))
    joints = joints @ (np.eye(2) + rng.normal(0, SHAPE_SD, (count, 1, 2, 2)))
    return _with_errors(joints, rng), azimuths, swings.kinds[drawn]


def seen_from(joints: np.ndarray, azimuths: np.ndarray, elevations: np.ndarray) -> np.ndarray:
    """(swings, frames, JOINTS, 2) the joints as a distant camera for each swing sees them, x right and y down."""
    right, forward, up = np.moveaxis(joints, -1, 0)
    azimuths, elevations = azimuths[:, None, None], elevations[:, None, None]
    away = forward * np.cos(azimuths) - right * np.sin(azimuths)
    x = right * np.cos(azimuths) + forward * np.sin(azimuths)
    return np.stack([x, -up * np.cos(elevations) - away * np.sin(elevations)], axis=-1)


def _with_errors(joints: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A swing's 2D joints with a pose model's errors: noise, a bias, left for right, a guessed arm, and gaps."""
    count, frames = joints.shape[:2]
    joints = joints - joints[:, :, TRUNK].mean(axis=2, keepdims=True)
    spread = np.sqrt((joints**2).sum(axis=3).mean(axis=(1, 2)))[:, None, None, None]
    noise = spread * rng.uniform(*NOISE, (count, 1, 1, 1))
    joints += noise * (rng.normal(size=joints.shape) + rng.normal(size=joints[:, :1].shape) / 2)

    def some_poses() -> np.ndarray:
        return rng.random((count, frames)) < CONFUSION * rng.uniform(-1, 1, (count, 1))

    swapped = some_poses()
    joints[swapped] = joints[swapped][:, MIRRORED]
    for side in ("left", "right"):
        arm = [JOINTS.index(f"{side}_{part}") for part in ("elbow", "wrist")]
        guess = joints[:, :, [JOINTS.index(f"{side}_hip")]] + spread * rng.normal(0, 0.3, joints[:, :, arm].shape)
        joints[:, :, arm] = np.where(some_poses()[:, :, None, None], guess, joints[:, :, arm])
    joints[some_poses()] = np.nan
    return joints
