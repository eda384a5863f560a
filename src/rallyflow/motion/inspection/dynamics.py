"""Check a motion for sliding feet, loss of balance, and speeds or ground forces beyond a person's."""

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
"""The window in seconds of the check for foot sliding: every gait plants a foot within it, and a clay slide ends."""
PLANTED_SHARE = 0.3
"""The load-weighted quantile of foot slip over a stride that is taken as the planted foot's sliding speed."""
SLIDE_M_S = Limit(doubt=0.26, fault=0.32, lasting_s=0.3)
"""The thresholds in m/s on a planted foot's sliding speed over the floor."""
ROLLING = 0.15
"""The foot speed put down to heel-to-toe roll and not sliding, as a share of the body's speed beyond a jog's."""
JOG_M_S = 2.0
BEARING_WEIGHTS = 0.8
"""The vertical ground force in body weights above which a foot is planted, and is not just landing or leaving."""
LANDED_M = 0.015
"""The height in metres above its recent lowest beyond which a foot counts as landing or leaving, and not planted."""
LIFTED_M_S = 0.5
"""The m/s by which a low hand, knee or hip must outpace the slowest low joint to be left out of the base of support."""
BALANCE_S = 1.2
"""Seconds over which a body's imbalance is averaged, so that the swing of the limbs evens out."""
IMBALANCE_M = Limit(doubt=0.055, fault=0.08, lasting_s=0.2)
"""The thresholds in metres on how far outside the base of support the needed centre of pressure lies."""
DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 16, endpoint=False)])
PUSH_S = 0.3
"""Seconds over which ground forces are averaged before they are checked against human limits: longer than an impact."""
PUSH_WEIGHTS = Limit(doubt=1.3, fault=1.7)
"""The thresholds on the horizontal ground force, in body weights. A sprinter in starting blocks has about 1."""
LIFT_WEIGHTS = Limit(doubt=4.5, fault=6)
"""The thresholds on the upward ground force, in body weights. A landing from two metres needs about 3."""
PULL_WEIGHTS = Limit(doubt=0.5, fault=0.8, lasting_s=0.06)
"""The thresholds on a downward force on the body beyond gravity, in body weights. A floor cannot pull at all."""
BODY_M_S = Limit(doubt=12.5, fault=14, lasting_s=0.2)
"""The thresholds on a body's horizontal speed in m/s. The fastest sprinter reaches 12.3."""
LIMB_M_S = Limit(doubt=18, fault=25, lasting_s=0.1)
"""The thresholds in m/s on a joint's sustained speed relative to the centre of mass. A pitcher's peak is briefer."""


def slip(stance: Stance) -> np.ndarray:
    """(frames,) the sliding speed in m/s of the slowest joint on the floor, less what a foot's roll explains."""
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
    """(frames, directions) metres by which the needed centre of pressure lies outside the base of support.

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
    """The findings that a body is out of balance, from its centre of pressure's metres `beyond` the base of support."""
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
    """(frames, window) a series' sliding windows of `seconds` around each frame, shifted inwards at the ends."""
    width = min(odd_frames(seconds, FPS), len(values))
    starts = np.clip(np.arange(len(values)) - width // 2, 0, len(values) - width)
    return sliding_window_view(values, width)[starts]


def _support_reach(stance: Stance) -> np.ndarray:
    """(frames, directions) the extent in metres of the base of support along each of 16 horizontal directions."""
    speeds = stance.ground_speeds
    planted = speeds < speeds.min(axis=1, keepdims=True) + LIFTED_M_S
    sides = [int(stance.motion.joints[column].startswith("right")) for column in stance.feet]
    planted[:, stance.feet] = stance.bearing[:, sides] & np.isfinite(speeds[:, stance.feet])
    planted = np.where(planted.any(axis=1, keepdims=True), planted, stance.low)
    reach = stance.motion.positions[..., :2] @ DIRECTIONS.T
    if not stance.has_soles:
        reach[:, stance.columns("ankle")] += BALL_M * np.maximum(stance.forward[:, None, :2] @ DIRECTIONS.T, 0)
    return np.where(planted[..., None], reach, -np.inf).max(axis=1) + SUPPORT_RADIUS_M
