"""A person who runs along a path and swings a racket through given contacts. Metres and seconds, z up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator

from rallyflow.synthetic.rally import Contact

UP = np.array([0.0, 0.0, 1.0])
SIDES = {"left": -1, "right": 1}
THIGH, UPPER_ARM, RACKET = 0.44, 0.3, 0.52
"""The shin is as long as the thigh, the forearm as the upper arm. The racket runs from the wrist to the sweet spot."""
STRIDE_S = 0.56
STANCE_SHARE = 0.35
"""Of each stride, for which a foot is planted."""
_READY = (0.1, 0.65, 1.15, -0.3, 0.3, 0.95, 0.0, 0.0)
"""A key pose, as (right, forward, up) from the ground under the body: the racket's sweet spot and the free hand;
then the trunk's turn to the right in radians, and how far the body is lifted."""

Joints = dict[str, np.ndarray]


@dataclass(frozen=True)
class Athlete:
    path: Callable[[np.ndarray], np.ndarray]
    """Times to the (times, 2) x and y of the ground under the body."""
    facing: int = 1
    """The sign of y towards which the body faces."""
    strokes: tuple[Contact, ...] = ()
    elevation: float = 0.0
    """The height of what the person stands on, such as an umpire's chair."""

    def joints(self, time: float) -> Joints:
        """COCO's joints from the shoulders down, with "head", "nose", each side's "toe", and "racket"."""
        ground, key = self._ground(time), self._keys(time)
        right = np.array([np.cos(key[6]), -np.sin(key[6]), 0.0]) * self.facing
        forward = np.cross(UP, right)
        speed = (self._ground(time + 0.1) - self._ground(time - 0.1)) / 0.2
        pelvis = ground + UP * (0.9 + key[7] - min(0.02 * float(np.linalg.norm(speed)), 0.1)) - 0.05 * forward
        spine = _unit(UP + 0.15 * forward + 0.04 * speed)
        neck = pelvis + 0.52 * spine
        joints = {"head": neck + 0.22 * spine, "nose": neck + 0.21 * spine + (0, 0.1 * self.facing, 0)}
        for name, side in SIDES.items():
            hip = pelvis + 0.1 * side * right
            foot = self._foot(time, side) + np.array([0.24 * side * self.facing, 0, 0.08 + max(key[7], 0)])
            joints[f"{name}_hip"], joints[f"{name}_shoulder"] = hip, neck + 0.19 * side * right
            joints[f"{name}_knee"], joints[f"{name}_ankle"] = _bend(hip, foot, THIGH, forward + 0.3 * side * right)
            joints[f"{name}_toe"] = joints[f"{name}_ankle"] + 0.16 * forward + 0.06 * side * right - 0.04 * UP
        racket, free_hand = ground + key[:6].reshape(2, 3) * (self.facing, self.facing, 1)
        grip = racket + RACKET * _unit(
            joints["right_shoulder"] - 0.35 * UP + 0.15 * self.facing * np.eye(3)[0] - racket
        )
        for (name, side), hand in zip(SIDES.items(), (free_hand, grip), strict=True):
            arm = _bend(joints[f"{name}_shoulder"], hand, UPPER_ARM, side * right - UP - 0.5 * forward)
            joints[f"{name}_elbow"], joints[f"{name}_wrist"] = arm
        return joints | {"racket": racket}

    def _ground(self, time: float) -> np.ndarray:
        return np.append(self.path(np.array([time]))[0], self.elevation)

    def _foot(self, time: float, side: int) -> np.ndarray:
        """Planted under where the body is at mid-stance, then swung to the next such place."""
        phase = (time / STRIDE_S + side / 4) % 1
        planted = time + (STANCE_SHARE / 2 - phase) * STRIDE_S
        here, there = self._ground(planted), self._ground(planted + STRIDE_S)
        swing = max(phase - STANCE_SHARE, 0) / (1 - STANCE_SHARE)
        lift = min(0.15 * float(np.linalg.norm(there - here)), 0.3) * np.sin(np.pi * swing)
        return here + (there - here) * swing**2 * (3 - 2 * swing) + lift * UP

    @cached_property
    def _keys(self) -> PchipInterpolator:
        times, poses = [-1e6], [_READY]
        for stroke in self.strokes:
            ball = (stroke.position - self._ground(stroke.time)) * (self.facing, self.facing, 1)
            for offset, pose in (_serve if stroke.tag == "serve" else _drive)(*ball).items():
                if stroke.time + offset > times[-1]:
                    times.append(stroke.time + offset)
                    poses.append(pose)
        return PchipInterpolator([*times, 1e6], [*poses, _READY])


def _drive(x: float, y: float, z: float) -> dict:
    """Key poses by seconds from the contact, for a forehand or a backhand at a ball in the body's frame."""
    side, crouch = np.sign(x), min(0.4 * (z - 0.9), 0)
    return {
        -0.8: _READY,
        -0.25: (0.75 * side, -0.75, max(z, 0.8), -0.2, 0.45, 1.2, 0.9 * side, crouch - 0.05),
        0.0: (x, y, z, -0.45, 0.1, 1.05, 0.3 * side, crouch),
        0.15: (0.1 * side, 1.0, max(z, 1.0) + 0.3, -0.5, -0.1, 1.1, -0.3 * side, crouch / 2),
        0.35: (-0.6 * side, 0.4, 1.7, -0.45, -0.1, 1.0, -0.6 * side, 0.0),
        0.75: _READY,
    }


def _serve(x: float, y: float, z: float) -> dict:
    return {
        -1.6: _READY,
        -0.8: (0.9, -0.5, 0.9, 0.1, 0.4, 1.8, 0.7, 0.0),
        -0.25: (0.7, -0.5, 1.9, -0.1, 0.25, 2.0, 0.7, -0.12),
        0.0: (x, y, z, -0.35, 0.2, 1.3, -0.1, max(z - 2.4, 0)),
        0.2: (0.0, 1.1, 1.4, -0.45, -0.1, 1.1, -0.4, 0.05),
        0.4: (-0.5, 0.5, 0.6, -0.45, -0.2, 1.0, -0.5, -0.05),
        0.9: _READY,
    }


def _bend(root: np.ndarray, target: np.ndarray, bone: float, towards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and end joints of two equal bones that reach for `target`, or as far as they can."""
    along = _unit(target - root)
    half = min(float(np.linalg.norm(target - root)) / 2, bone)
    outward = _unit(towards - (towards @ along) * along)
    return root + half * along + np.sqrt(bone**2 - half**2) * outward, root + 2 * half * along


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
