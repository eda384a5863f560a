"""Check whether a motion is sped up or slowed down, by its cadence and by how fast the body topples on one foot."""

from collections.abc import Iterator

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.inspection.findings import Finding, Limit
from rallyflow.motion.inspection.stance import FPS, Stance
from rallyflow.motion.preconditions import step_rate
from rallyflow.skeletons.joints import SIDES

WALKING_SHARE = 0.85
"""The share of frames with a foot planted over which a gait counts as a walk. A jog has about 0.7."""
WALKING_M_S = Limit(doubt=2.8, fault=3.2)
"""The thresholds on a walk's speed in m/s. A body vaulting over a leg of length L lifts off at sqrt(g L), about 3."""
WALKING_STEPS_S = Limit(doubt=3.0, fault=3.6)
"""The thresholds on a walk's cadence in steps a second. A brisk walk has 2.3, and a race walk 3.4."""
RUNNING_STEPS_S = Limit(doubt=5.3, fault=5.8)
"""The thresholds on a run's cadence in steps a second. A sprinter has up to 5."""
SLOW_STEP_S = Limit(doubt=1.05, fault=np.inf)
"""The threshold on a step's duration in seconds, over which a gait seems slowed. A leg swings through in half of it."""
DOWN_M = 0.04
"""The height in metres above the ground within which a stance foot counts as down, in single support."""
MAX_TRAVEL_M_S = 2.2
"""The fastest body speed in m/s at which toppling on one foot is measured. A runner's stance is too brief for it."""
SOLE_AHEAD_M = 0.06
"""Metres from the ankle to the middle of the sole."""
FAST_TOPPLE = Limit(doubt=1.6, fault=1.7)
"""The thresholds on how many times faster than an inverted pendulum a body topples on one foot. People have 0.3 to 1.1,
and 1.5 on a rig of other proportions; playing at twice the speed gives four times that."""
SLOW_TOPPLE = Limit(doubt=2.5, fault=3.0)
"""The thresholds on how many times slower than a pendulum a body topples on one foot. People have 0.7 to 2."""
MIN_LEVER_M = 0.11
"""The least RMS distance in metres of the centre of mass from the stance foot at which slow toppling is judged."""
MIN_EVIDENCE_M2_S = {"sped up": 0.005, "slowed down": 0.02}
"""The least time integral, in m² s, of the squared distance from centre of mass to stance foot, to judge a motion sped
up or slowed down: a few steps. Slowing needs more, to outweigh errors in the foot's position."""


def pace(stance: Stance) -> Iterator[Finding]:
    """The findings of an even gait that is too fast or too slow for legs, as when its frame rate is wrong."""
    if (rate := step_rate(stance.motion)) is None:
        return
    travel = length(stance.travel)
    walks = np.mean(stance.ground_speeds.min(axis=1) < travel / 3) > WALKING_SHARE
    measures = (
        (RUNNING_STEPS_S, rate, "sped up"),
        (WALKING_STEPS_S, walks * rate, "sped up"),
        (WALKING_M_S, walks * np.median(travel), "sped up"),
        (SLOW_STEP_S, 1 / rate, "slowed down"),
    )
    for limit, value, change in measures:
        if excess := limit.excess(np.array([value]), FPS):
            gait = f"{'walks' if walks else 'moves'} at {np.median(travel):.1f} m/s with {rate:.1f} steps a second"
            what = f"the body {gait}, as if the motion were {change}"
            yield Finding.during(stance.motion, range(len(travel)), "speed", excess.grade, what)
            return


def toppling(stance: Stance) -> Iterator[Finding]:
    """The findings of a body on one foot that topples faster or slower than an inverted pendulum of its height."""
    frames, foot = _single_support(stance)
    if not len(frames):
        return
    lever = (stance.com[frames, :2] - foot) * stance.force[frames, 2:]
    lever -= lever.mean(axis=0)  # A steady lean has its own check.
    push = (stance.com[frames, 2] - stance.lowest[frames])[:, None] * stance.force[frames, :2]
    square = np.sum(lever**2)
    if square / FPS < min(MIN_EVIDENCE_M2_S.values()):
        return
    is_far = square / len(frames) > MIN_LEVER_M**2
    measures = (
        (FAST_TOPPLE, np.sum(lever * push) / square, "faster", "sped up"),
        (SLOW_TOPPLE, is_far * np.sqrt(square / max(np.sum(push**2), 1e-4 * square)), "more slowly", "slowed down"),
    )
    for limit, ratio, how, change in measures:
        if square / FPS >= MIN_EVIDENCE_M2_S[change] and (excess := limit.excess(np.array([ratio]), FPS)):
            what = (
                f"on one foot the body tips {ratio:.1f} times {how} than gravity has it, as if the motion were {change}"
            )
            yield Finding.during(stance.motion, range(frames[0], frames[-1] + 1), "speed", excess.grade, what)


def _single_support(stance: Stance) -> tuple[np.ndarray, np.ndarray]:
    """The frames in which one foot alone bears the body, and (frames, 2) the middle of its sole in each."""
    feet = [[column for column in stance.feet if stance.motion.joints[column].startswith(side)] for side in SIDES]
    is_left, swings = stance.bearing[:, 0], ~stance.bearing.all(axis=1)
    down = np.where(is_left, *(stance.undersides[:, foot].min(axis=1) for foot in feet)) < stance.footing + DOWN_M
    on_feet = ~np.delete(stance.low, stance.feet, axis=1).any(axis=1)
    frames = np.flatnonzero(swings & down & on_feet & (length(stance.travel) < MAX_TRAVEL_M_S))
    ankle = np.where(is_left[:, None], *(stance.motion.joint(f"{side}_ankle") for side in SIDES))
    return frames, (ankle + SOLE_AHEAD_M * stance.forward)[frames, :2]
