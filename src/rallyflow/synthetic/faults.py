"""Faults to inject into a real motion to test the plausibility checks, each with the findings that should catch it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.geometry.vectors import Z_AXIS, dot, unit
from rallyflow.motion.contacts import floor_height
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES, bones, part_of

EPISODE_S = 2.0
"""Seconds that a temporary fault injected into a motion lasts: centred in it, and at most two thirds of it."""
SWAY_HZ = 1.0


class Fault(NamedTuple):
    apply: Callable[[Motion, float], np.ndarray]
    """The function from a motion and a fault's size to the joint positions with that fault injected."""
    size: float
    kinds: tuple[str, ...]
    """The kinds of inspection finding that count as correctly detecting an injected fault."""
    when: str = "throughout"
    """When an injected fault acts in a motion: `throughout`, in a central `episode`, or at the `middle` frame."""


def corrupt(motion: Motion, fault: str, size: float | None = None) -> Motion:
    return replace(motion, positions=FAULTS[fault].apply(motion, size or FAULTS[fault].size))


def span_s(motion: Motion, fault: str) -> tuple[float, float]:
    """The start and end in seconds of the time in which an injected fault acts, on the motion file's clock."""
    middle = _times(motion)[-1] / 2
    half = {"throughout": middle, "episode": _episode_s(motion) / 2, "middle": 0}[FAULTS[fault].when]
    return motion.start_s + middle - half, motion.start_s + middle + half


def _times(motion: Motion) -> np.ndarray:
    return np.arange(len(motion)) / motion.fps


def _episode_s(motion: Motion) -> float:
    return min(EPISODE_S, 2 / 3 * _times(motion)[-1])


def _episode(motion: Motion) -> np.ndarray:
    """(frames, 1, 1) the strength of a fault injected into a motion, which rises smoothly from 0 to 1 and back."""
    times = _times(motion)
    return np.sin(np.pi * np.clip((times - times[-1] / 2) / _episode_s(motion) + 0.5, 0, 1))[:, None, None] ** 2


def _held(motion: Motion) -> np.ndarray:
    """(frames, 1, 1) the strength of a fault injected into a motion, which is held at 1 for half its time."""
    return np.minimum(2 * _episode(motion), 1)


def _left(motion: Motion) -> np.ndarray:
    """The horizontal unit vector to a body's left in a motion's first frame."""
    return unit((motion.joint("left_hip") - motion.joint("right_hip"))[0] * (1, 1, 0))


def _of(motion: Motion, *parts: str) -> np.ndarray:
    """(joints, 1) whether each joint of a motion is one of these body parts, such as "ankle"."""
    return np.array([[part_of(name) in parts] for name in motion.joints])


def _lean(motion: Motion, degrees: float) -> np.ndarray:
    """The joint positions with the body leaning forwards, about the floor point under the pelvis."""
    pivot = motion.joint("pelvis")[:, None] * (1, 1, 0) + (0, 0, floor_height(motion))
    return (
        pivot + (motion.positions - pivot) @ Rotation.from_rotvec(degrees * _left(motion), degrees=True).as_matrix().T
    )


def _glide(motion: Motion, speed: float) -> np.ndarray:
    return motion.positions + speed * np.outer(_times(motion), _left(motion))[:, None]


def _float(motion: Motion, height: float) -> np.ndarray:
    return motion.positions + height * _episode(motion) * Z_AXIS


def _sway(motion: Motion, reach: float) -> np.ndarray:
    return motion.positions + reach * np.outer(np.sin(2 * np.pi * SWAY_HZ * _times(motion)), _left(motion))[:, None]


def _stretch(motion: Motion, share: float) -> np.ndarray:
    """The joint positions with every limb bone stretched by a share, outwards from the trunk."""
    positions = motion.positions.copy()
    for parent, child in bones(motion.joints):
        scale = 1 + share * _episode(motion)[:, 0] * (part_of(child) in ("knee", "ankle", "elbow", "wrist"))
        start = positions[:, motion.joints.index(parent)]
        positions[:, motion.joints.index(child)] = start + scale * (motion.joint(child) - motion.joint(parent))
    return positions


def _rise(motion: Motion, speed: float) -> np.ndarray:
    return motion.positions + speed * np.outer(_times(motion), Z_AXIS)[:, None]


def _sink(motion: Motion, depth: float) -> np.ndarray:
    return motion.positions - depth * _held(motion) * Z_AXIS


def _jitter(motion: Motion, deviation: float) -> np.ndarray:
    return motion.positions + np.random.default_rng(0).normal(0, deviation, motion.positions.shape)


def _sink_feet(motion: Motion, depth: float) -> np.ndarray:
    return motion.positions - depth * _held(motion) * _of(motion, "ankle", "heel", "toe") * Z_AXIS


def _hover(motion: Motion, height: float) -> np.ndarray:
    return motion.positions + height * _held(motion) * Z_AXIS


def _teleport(motion: Motion, distance: float) -> np.ndarray:
    return motion.positions + distance * np.outer(np.arange(len(motion)) >= len(motion) / 2, _left(motion))[:, None]


def _reverse_knees(motion: Motion, share: float) -> np.ndarray:
    """The joint positions with each knee bent backwards: mirrored in the line from its hip to its ankle."""
    positions = motion.positions.copy()
    for side in SIDES:
        hip, knee, ankle = (motion.joint(f"{side}_{part}") for part in ("hip", "knee", "ankle"))
        leg = unit(ankle - hip)
        outward = knee - hip - dot(knee - hip, leg) * leg
        positions[:, motion.joints.index(f"{side}_knee")] -= 2 * share * _held(motion)[:, 0] * outward
    return positions


def _arm_through_trunk(motion: Motion, share: float) -> np.ndarray:
    """The joint positions with the right arm turned at the shoulder, until its forearm points into the trunk."""
    shoulder = motion.joint("right_shoulder")
    forearm = (motion.joint("right_elbow") + motion.joint("right_wrist")) / 2 - shoulder
    trunk = 0.6 * motion.middle("hip") + 0.4 * motion.middle("shoulder") - shoulder
    axis = unit(np.cross(forearm, trunk))
    turn = Rotation.from_rotvec(share * _held(motion)[:, 0] * axis * np.arccos(dot(unit(forearm), unit(trunk))))
    positions = motion.positions.copy()
    for name in ("right_elbow", "right_wrist"):
        positions[:, motion.joints.index(name)] = shoulder + turn.apply(motion.joint(name) - shoulder)
    return positions


def _swap_sides(motion: Motion, _: float) -> np.ndarray:
    twins = [name.replace("left", "other").replace("right", "left").replace("other", "right") for name in motion.joints]
    swapped = np.stack([motion.joint(name) for name in twins], axis=1)
    return np.where(np.arange(len(motion))[:, None, None] >= len(motion) / 2, swapped, motion.positions)


def _freeze(motion: Motion, _: float) -> np.ndarray:
    """The joint positions of a motion with a freeze injected: it stops midway for a while, and then resumes."""
    return motion.positions[np.cumsum(_episode(motion).ravel() < 1e-9) - 1]


def _retime(motion: Motion, speed: float) -> np.ndarray:
    frames = np.arange(0, len(motion) - 1, speed)
    share = (frames % 1)[:, None, None]
    return (1 - share) * motion.positions[frames.astype(int)] + share * motion.positions[frames.astype(int) + 1]


TARGET_FAULTS = {
    "lean": Fault(_lean, 20.0, ("balance",)),
    "glide": Fault(_glide, 0.5, ("sliding",)),
    "float": Fault(_float, 0.3, ("floating",), "episode"),
    "sway": Fault(_sway, 0.15, ("sliding",)),
    "stretch": Fault(_stretch, 0.3, ("bones",), "episode"),
    "rise": Fault(_rise, 0.06, ("drift",)),
    "sink": Fault(_sink, 0.12, ("penetration",), "episode"),
    "jitter": Fault(_jitter, 0.04, ("jitter",)),
}
"""Eight faults to inject into a motion, by name, each with its size in degrees, metres, m/s, or as a share."""
FAULTS = TARGET_FAULTS | {
    "sink feet": Fault(_sink_feet, 0.12, ("penetration",), "episode"),
    "hover": Fault(_hover, 0.2, ("floating",), "episode"),
    "teleport": Fault(_teleport, 0.5, ("jump",), "middle"),
    "reverse knees": Fault(_reverse_knees, 1.0, ("angle",), "episode"),
    "arm through trunk": Fault(_arm_through_trunk, 1.0, ("overlap",), "episode"),
    "swap sides": Fault(_swap_sides, 1.0, ("swap",), "middle"),
    "freeze": Fault(_freeze, 1.0, ("freeze",), "episode"),
    "speed up": Fault(_retime, 2.5, ("speed", "flight")),
    "slow down": Fault(_retime, 0.4, ("speed", "floating")),
}
