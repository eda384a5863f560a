"""Inverse dynamics of the body's segments, by the Newton-Euler equations.

A wrench is (..., 6): a force in body weights, and its moment about the origin in body weights times metres.
"""

from typing import NamedTuple

import numpy as np
from scipy.constants import g

from rallyflow.biomechanics.posture import Posture
from rallyflow.biomechanics.smoothing import acceleration, rate, resampled
from rallyflow.geometry.vectors import X_AXIS, Z_AXIS, length

TRUNK = ("pelvis", "spine")
TRUNK_BEHIND = 0.05
"""How far an upright trunk's centre of mass lies behind the line from hips to neck, in leg lengths."""
ROUNDED_BACK = 0.09
"""How much further back a trunk's centre of mass lies when bent horizontal with a round back, in leg lengths."""
WOBBLE_S = 0.02
"""Seconds by which the acceleration of the trunk's soft tissue lags behind its bones'."""


class Segment(NamedTuple):
    parent: str
    """The parent of a body segment, named by its proximal joint; "" for the pelvis."""
    mass: float
    """A body segment's mass, as a share of the whole body's."""
    end: str
    """The name of the point at a body segment's distal end, to which its length is measured."""
    centre: float
    """The distance of a segment's centre of mass from its proximal joint, as a share of its length."""
    radii: tuple[float, float, float]
    """The segment's radii of gyration about its own axes, as shares of its length."""


def _limbs(side: str) -> dict[str, Segment]:
    return {
        f"{side}_shoulder": Segment("spine", 0.0263, f"{side}_elbow", 0.58, (0.28, 0.26, 0.15)),
        f"{side}_elbow": Segment(f"{side}_shoulder", 0.0209, f"{side}_wrist", 0.68, (0.45, 0.45, 0.11)),
        f"{side}_hip": Segment("pelvis", 0.1447, f"{side}_knee", 0.39, (0.35, 0.35, 0.16)),
        f"{side}_knee": Segment(f"{side}_hip", 0.0457, f"{side}_ankle", 0.44, (0.26, 0.26, 0.10)),
        f"{side}_ankle": Segment(f"{side}_knee", 0.0133, f"{side}_ball", 0.4, (0.21, 0.42, 0.44)),
    }


SEGMENTS = {
    "pelvis": Segment("", 0.1182, "spine", 0.45, (0.6, 0.55, 0.6)),
    "spine": Segment("pelvis", 0.3119, "thorax", 0.5, (0.34, 0.29, 0.25)),
    "thorax": Segment("spine", 0.0681, "skull", 1.0, (0.45, 0.45, 0.4)),
    **_limbs("left"),
    **_limbs("right"),
}
"""Each body segment's inertial parameters, by its proximal joint, parents first. They follow de Leva (1996), as means
of women and men, with the hand joined to the forearm and the middle of the trunk to the chest."""


def is_beyond(segment: str, joint: str) -> bool:
    """Whether a body segment is distal to a joint: attached at it, or further out along the same chain."""
    return bool(segment) and (segment == joint or is_beyond(SEGMENTS[segment].parent, joint))


def wrench_of(force: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The (..., 6) wrench of a force that acts at a point: the force, and its moment about the origin."""
    return np.concatenate([force, np.cross(point, force)], axis=-1)


def moment_about(wrench: np.ndarray, point: np.ndarray) -> np.ndarray:
    return wrench[..., 3:] - np.cross(point, wrench[..., :3])


def mass_centre(posture: Posture) -> np.ndarray:
    """(frames, 3) the whole body's centre of mass, in metres."""
    return np.sum([segment.mass * _centre(posture, name) for name, segment in SEGMENTS.items()], axis=0)


def needed_wrenches(posture: Posture) -> dict[str, np.ndarray]:
    """By joint, the (frames, 6) net wrench that the motion of all segments distal to it needs, in body weights."""
    needed = {name: _own_wrench(posture, name) for name in SEGMENTS}
    for name, segment in reversed(SEGMENTS.items()):
        if segment.parent:
            needed[segment.parent] += needed[name]
    return needed


def _centre(posture: Posture, name: str) -> np.ndarray:
    start, segment = posture.points[name], SEGMENTS[name]
    centre = start + segment.centre * (posture.points[segment.end] - start)
    if name not in TRUNK:
        return centre
    forward = posture.orientations[name].apply(X_AXIS)
    return centre - posture.leg_m * (TRUNK_BEHIND + ROUNDED_BACK * np.maximum(-forward[:, 2:], 0)) * forward


def _own_wrench(posture: Posture, name: str) -> np.ndarray:
    """(frames, 6) the wrench that holds one body segment against gravity and accelerates it, in body weights."""
    segment, turn, centre = SEGMENTS[name], posture.orientations[name], _centre(posture, name)
    linear = acceleration(centre, posture.fps)
    if name in TRUNK:
        linear = resampled(linear, posture.time, posture.time - WOBBLE_S)
    steps = (turn[:-1].inv() * turn[1:]).as_rotvec() * posture.fps
    spin = (np.vstack([steps[:1], steps]) + np.vstack([steps, steps[-1:]])) / 2
    radii = np.median(length(posture.points[segment.end] - posture.points[name])) * np.array(segment.radii)
    wrench = wrench_of(linear / g + Z_AXIS, centre)
    wrench[:, 3:] += rate(turn.apply(radii**2 * spin), posture.fps) / g
    return segment.mass * wrench
