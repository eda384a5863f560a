"""A synthetic player who runs along a path and swings a racket through given ball contacts. Metres, z up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from rallyflow.geometry.vectors import X_AXIS, Z_AXIS, length, perpendicular, smoothstep, unit
from rallyflow.synthetic.rally import Contact

RIGHTWARD = {"left": -1, "right": 1}
"""For "left" and "right", the sign of that side along the axis that points to the body's right."""
THIGH_M = 0.44
"""The length in metres of the synthetic player's thigh, and of the shin."""
UPPER_ARM_M = 0.3
"""The length in metres of the synthetic player's upper arm, and of the forearm."""
RACKET_M = 0.52
"""Metres from the wrist to the racket's sweet spot."""
STRIDE_S = 0.56
"""The duration in seconds of the synthetic player's stride of two steps."""
STANCE_SHARE = 0.35
"""The share of each stride for which a foot is planted."""
FOREVER_S = 1e6
"""Seconds before and after time 0 of the far keyframes that hold a synthetic player in the ready stance."""

Vector = tuple[float, float, float]


class _KeyPose(NamedTuple):
    """A keyframe of a synthetic stroke. Positions are (right, forward, up) in metres from the ground under the body."""

    racket: Vector
    """The position of the racket's sweet spot in a stroke's keyframe: (right, forward, up) in metres."""
    free_hand: Vector
    turn: float
    """Radians by which a synthetic player's trunk is turned to the right, in a stroke's keyframe."""
    lift: float
    """Metres by which a synthetic player is raised in a stroke's keyframe; negative in a crouch."""

    def flat(self) -> tuple[float, ...]:
        return (*self.racket, *self.free_hand, self.turn, self.lift)


_READY = _KeyPose((0.1, 0.65, 1.15), (-0.3, 0.3, 0.95), turn=0.0, lift=0.0)

Joints = dict[str, np.ndarray]
"""A body's joints by name, each as its (3,) position in metres."""


@dataclass(frozen=True)
class Athlete:
    """A synthetic right-handed player of 1.75 m, whose joint positions can be computed at any time."""

    path: Callable[[np.ndarray], np.ndarray]
    """A function from times in seconds to the (times, 2) x and y in metres of the ground under a synthetic player."""
    facing: int = 1
    """The direction in which a synthetic player faces along the court's y axis: 1 or -1."""
    strokes: tuple[Contact, ...] = ()
    elevation: float = 0.0
    """The height in metres of what the person stands on, such as an umpire's chair."""

    def joints(self, time: float) -> Joints:
        """A synthetic player's joints in metres at a time: COCO's from the shoulders down, head, nose, toes, racket."""
        ground = self._ground(time)
        *hands, turn, lift = self._key_poses(time)
        right = np.array([np.cos(turn), -np.sin(turn), 0.0]) * self.facing
        forward = np.cross(Z_AXIS, right)
        velocity = (self._ground(time + 0.1) - self._ground(time - 0.1)) / 0.2
        running_crouch = min(0.02 * float(length(velocity)), 0.1)
        pelvis = ground + Z_AXIS * (0.9 + lift - running_crouch) - 0.05 * forward
        spine = unit(Z_AXIS + 0.15 * forward + 0.04 * velocity)
        neck = pelvis + 0.52 * spine
        joints = {"head": neck + 0.22 * spine, "nose": neck + 0.21 * spine + (0, 0.1 * self.facing, 0)}
        for side, sign in RIGHTWARD.items():
            hip = pelvis + 0.1 * sign * right
            foot = self._foot(time, sign) + np.array([0.24 * sign * self.facing, 0, 0.08 + max(lift, 0)])
            knee, ankle = _reach(hip, foot, THIGH_M, bend=forward + 0.3 * sign * right)
            joints[f"{side}_hip"] = hip
            joints[f"{side}_shoulder"] = neck + 0.19 * sign * right
            joints[f"{side}_knee"] = knee
            joints[f"{side}_ankle"] = ankle
            joints[f"{side}_toe"] = ankle + 0.16 * forward + 0.06 * sign * right - 0.04 * Z_AXIS

        racket, free_hand = ground + np.reshape(hands, (2, 3)) * (self.facing, self.facing, 1)
        handle_aim = joints["right_shoulder"] - 0.35 * Z_AXIS + 0.15 * self.facing * X_AXIS
        grip = racket + RACKET_M * unit(handle_aim - racket)
        for (side, sign), hand in zip(RIGHTWARD.items(), (free_hand, grip), strict=True):
            elbow_way = sign * right - Z_AXIS - 0.5 * forward
            elbow, wrist = _reach(joints[f"{side}_shoulder"], hand, UPPER_ARM_M, bend=elbow_way)
            joints[f"{side}_elbow"] = elbow
            joints[f"{side}_wrist"] = wrist
        return joints | {"racket": racket}

    def _ground(self, time: float) -> np.ndarray:
        return np.append(self.path(np.array([time]))[0], self.elevation)

    def _foot(self, time: float, sign: int) -> np.ndarray:
        """(3,) a synthetic foot's position in metres: planted under the body at mid-stance, then swung to the next."""
        phase = (time / STRIDE_S + sign / 4) % 1
        mid_stance = time + (STANCE_SHARE / 2 - phase) * STRIDE_S
        here = self._ground(mid_stance)
        there = self._ground(mid_stance + STRIDE_S)
        swing = max(phase - STANCE_SHARE, 0) / (1 - STANCE_SHARE)
        lift = min(0.15 * float(length(there - here)), 0.3) * np.sin(np.pi * swing)
        return here + (there - here) * smoothstep(np.asarray(swing), 0, 1) + lift * Z_AXIS

    @cached_property
    def _key_poses(self) -> PchipInterpolator:
        """The spline from a time in seconds to a synthetic player's pose, through the strokes' flattened keyframes."""
        poses = {-FOREVER_S: _READY}
        for stroke in self.strokes:
            ball = (stroke.position - self._ground(stroke.time)) * (self.facing, self.facing, 1)
            for offset, pose in (_serve if stroke.tag == "serve" else _drive)(*ball).items():
                if stroke.time + offset > max(poses):
                    poses[stroke.time + offset] = pose
        poses[FOREVER_S] = _READY
        return PchipInterpolator(list(poses), [pose.flat() for pose in poses.values()])


def _drive(x: float, y: float, z: float) -> dict[float, _KeyPose]:
    """The keyframes of a forehand or backhand, by seconds from the contact, for a ball at (x, y, z) from the body."""
    side = np.sign(x)
    crouch = min(0.4 * (z - 0.9), 0)
    return {
        -0.8: _READY,
        -0.25: _KeyPose((0.75 * side, -0.75, max(z, 0.8)), (-0.2, 0.45, 1.2), turn=0.9 * side, lift=crouch - 0.05),
        0.0: _KeyPose((x, y, z), (-0.45, 0.1, 1.05), turn=0.3 * side, lift=crouch),
        0.15: _KeyPose((0.1 * side, 1.0, max(z, 1.0) + 0.3), (-0.5, -0.1, 1.1), turn=-0.3 * side, lift=crouch / 2),
        0.35: _KeyPose((-0.6 * side, 0.4, 1.7), (-0.45, -0.1, 1.0), turn=-0.6 * side, lift=0.0),
        0.75: _READY,
    }


def _serve(x: float, y: float, z: float) -> dict[float, _KeyPose]:
    """The keyframes of a serve, by seconds from the contact, for a ball at (x, y, z) metres from the body."""
    return {
        -1.6: _READY,
        -0.8: _KeyPose((0.9, -0.5, 0.9), (0.1, 0.4, 1.8), turn=0.7, lift=0.0),
        -0.25: _KeyPose((0.7, -0.5, 1.9), (-0.1, 0.25, 2.0), turn=0.7, lift=-0.12),
        0.0: _KeyPose((x, y, z), (-0.35, 0.2, 1.3), turn=-0.1, lift=max(z - 2.4, 0)),
        0.2: _KeyPose((0.0, 1.1, 1.4), (-0.45, -0.1, 1.1), turn=-0.4, lift=0.05),
        0.4: _KeyPose((-0.5, 0.5, 0.6), (-0.45, -0.2, 1.0), turn=-0.5, lift=-0.05),
        0.9: _READY,
    }


def _reach(root: np.ndarray, target: np.ndarray, bone_m: float, bend: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two-bone inverse kinematics: the middle and end joints of a limb that reaches for `target`, bent to `bend`."""
    along = unit(target - root)
    half = min(float(length(target - root)) / 2, bone_m)
    middle = root + half * along + np.sqrt(bone_m**2 - half**2) * perpendicular(bend, along)
    return middle, root + 2 * half * along
