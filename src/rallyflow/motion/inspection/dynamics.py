"""What a floor cannot give a body: grip under a sliding foot, support beside the feet, and force beyond a person's."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from rallyflow.geometry.vectors import length
from rallyflow.motion.feet import BALL_M
from rallyflow.motion.inspection.findings import Finding, Limit, odd_frames
from rallyflow.motion.inspection.props import prop
from rallyflow.motion.inspection.stance import FPS, SUPPORT_RADIUS_M, Stance

STRIDE_S = 1.0
"""Seconds within which every gait plants a foot, and a slide on clay comes to its end."""
PLANTED_SHARE = 0.3
"""The least share of a stride's load that a planted foot bears. The rest is borne as it lands, pivots or leaves."""
SLIDE_M_S = Limit(doubt=0.26, fault=0.32, lasting_s=0.3)
"""The limit in m/s on the speed of the planted foot over the floor."""
ROLLING = 0.15
"""How fast a foot's joints move as it rolls over the floor, as a share of the body's speed beyond a jog's."""
JOG_M_S = 2.0
BEARING_WEIGHTS = 0.8
"""The load in body weights above which a foot is planted, and is not just landing or leaving."""
LANDED_M = 0.015
"""Metres above its lowest beyond which a foot is still landing, or already leaving."""
LIFTED_M_S = 0.5
"""A hand, a knee or a hip that is this many m/s faster than the slowest joint is being moved, and bears nothing."""
BALANCE_S = 1.2
"""Seconds over which balance is averaged: the swing of the limbs evens out, and only the floor keeps a body up."""
IMBALANCE_M = Limit(doubt=0.055, fault=0.08, lasting_s=0.2)
"""The limit in metres on how far outside its supports the floor would have to press on the body."""
DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 16, endpoint=False)])
PUSH_S = 0.3
"""Seconds over which forces are averaged: longer than an impact."""
PUSH_WEIGHTS = Limit(doubt=1.3, fault=1.7)
"""The limit on the force along the floor, in body weights. Spikes and starting blocks give a sprinter about 1."""
LIFT_WEIGHTS = Limit(doubt=4.5, fault=6)
"""The limit on the upward force, in body weights. The landing from a drop of two metres needs about 3."""
PULL_WEIGHTS = Limit(doubt=0.5, fault=0.8, lasting_s=0.06)
"""The limit on the downward force at any moment, in body weights. A floor cannot pull at all."""
BODY_M_S = Limit(doubt=12.5, fault=14, lasting_s=0.2)
"""The limit on the body's speed in m/s. The fastest sprinter reaches 12.3."""
LIMB_M_S = Limit(doubt=18, fault=25, lasting_s=0.1)
"""The limit in m/s on a joint's speed about the centre of mass. A pitcher's wrist is faster only for an instant."""


def slip(stance: Stance) -> np.ndarray:
    """(frames,) the speed in m/s of the slowest low joint over the floor, less what rolling explains."""
    rolling = ROLLING * np.maximum(length(stance.travel) - JOG_M_S, 0)
    return np.maximum(stance.ground_speeds.min(axis=1) - rolling, 0)


def is_planted(stance: Stance) -> np.ndarray:
    """(frames,) whether the floor bears the body on a support that is neither landing nor leaving."""
    return (stance.force[:, 2] > BEARING_WEIGHTS) & (stance.lowest < stance.footing + LANDED_M)


def skate_pct(stance: Stance) -> float:
    bearing = is_planted(stance)
    return float(100 * np.mean(slip(stance)[bearing] > SLIDE_M_S.fault)) if bearing.any() else 0.0


def sliding(stance: Stance) -> Iterator[Finding]:
    speeds = slip(stance)
    # Squared, the load leaves out the flight of a run and the moments beside it.
    weights = _windows(np.maximum(stance.force[:, 2], 1e-3) ** 2, STRIDE_S)
    planted = np.quantile(_windows(speeds, STRIDE_S), PLANTED_SHARE, axis=1, weights=weights, method="inverted_cdf")
    if excess := SLIDE_M_S.excess(planted, FPS):
        frames = np.array(excess.frames)
        stillest = stance.velocities[frames, stance.ground_speeds[frames].argmin(axis=1), :2]
        sways = length(np.median(stillest, axis=0)) < np.median(length(stillest)) / 2
        what = f"the feet slide over the floor at {np.median(speeds[frames]):.1f} m/s while they bear the weight"
        what += ", as the whole body sways to and fro" if sways else ""
        yield Finding.during(stance.motion, excess.frames, "sliding", excess.grade, what, stance.foot_joints)


def imbalance(stance: Stance) -> np.ndarray:
    """(frames, directions) metres by which the centre of pressure that the motion needs lies beyond the supports.

    That point is the zero-moment point of the centre of mass. It is under the foot of someone who balances on one
    leg, and also of a sprinter who leans far ahead of it. A doubt about the vertical counts in the body's favour.
    """
    height = stance.com[:, 2:] - stance.lowest[:, None]
    reach = _support_reach(stance) + height * np.tan(np.radians(stance.motion.tilt_doubt_deg))
    beyond = stance.force[:, 2:] * (stance.com[:, :2] @ DIRECTIONS.T - reach)
    moment = beyond - height * stance.force[:, :2] @ DIRECTIONS.T
    return np.stack([_windows(along, BALANCE_S).mean(axis=1) for along in moment.T], axis=1)


def balanced_pct(beyond: np.ndarray) -> float:
    return float(100 * np.mean(beyond.max(axis=1) < IMBALANCE_M.doubt))


def balance(stance: Stance, beyond: np.ndarray) -> Iterator[Finding]:
    """The findings of a body that is out of balance. `beyond` is the stance's `imbalance`."""
    if not (excess := IMBALANCE_M.excess(beyond.max(axis=1), FPS)):
        return
    if support := prop(stance, excess.frames, DIRECTIONS[beyond[excess.worst].argmax()]):
        yield support
    else:
        what = f"the body leans out of balance, with its weight {100 * excess.value:.0f} cm outside its feet"
        yield Finding.during(stance.motion, excess.frames, "balance", excess.grade, what)


def efforts(stance: Stance) -> Iterator[Finding]:
    force = uniform_filter1d(stance.force, odd_frames(PUSH_S, FPS), axis=0)
    travel = stance.travel
    limbs = length(stance.velocities[..., :2] - travel[:, None]).max(axis=1)
    measures = (
        (BODY_M_S, length(travel), "the body moves at {:.0f} m/s, faster than anyone can run"),
        (LIMB_M_S, limbs, "a limb keeps up a speed of {:.0f} m/s, faster than anyone can move it"),
        (
            PUSH_WEIGHTS,
            length(force[:, :2]),
            "the body is pushed along by {:.1f} times its weight, more than feet can grip",
        ),
        (LIFT_WEIGHTS, force[:, 2], "the body is thrown up with {:.1f} times its weight, more than legs can push"),
        (PULL_WEIGHTS, -stance.force[:, 2], "the body drops faster than gravity pulls it, by {:.0%}, as if sped up"),
    )
    for limit, values, what in measures:
        if excess := limit.excess(values, FPS):
            yield Finding.during(stance.motion, excess.frames, "speed", excess.grade, what.format(excess.value))


def _windows(values: np.ndarray, seconds: float) -> np.ndarray:
    """(frames, window): the values in this time about each frame, or in the nearest whole such time."""
    width = min(odd_frames(seconds, FPS), len(values))
    starts = np.clip(np.arange(len(values)) - width // 2, 0, len(values) - width)
    return sliding_window_view(values, width)[starts]


def _support_reach(stance: Stance) -> np.ndarray:
    """(frames, directions): how far the planted joints reach along each of `DIRECTIONS`."""
    speeds = stance.ground_speeds
    planted = speeds < speeds.min(axis=1, keepdims=True) + LIFTED_M_S
    sides = [int(stance.motion.joints[column].startswith("right")) for column in stance.feet]
    planted[:, stance.feet] = stance.bearing[:, sides] & np.isfinite(speeds[:, stance.feet])
    planted = np.where(planted.any(axis=1, keepdims=True), planted, stance.low)
    reach = stance.motion.positions[..., :2] @ DIRECTIONS.T
    if not stance.has_soles:
        reach[:, stance.columns("ankle")] += BALL_M * np.maximum(stance.forward[:, None, :2] @ DIRECTIONS.T, 0)
    return np.where(planted[..., None], reach, -np.inf).max(axis=1) + SUPPORT_RADIUS_M
