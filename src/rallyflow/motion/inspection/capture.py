"""Check a motion for capture faults, at its own rate: jitter, glitches, jumps, left-right swaps and freezes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from rallyflow.geometry.vectors import length
from rallyflow.motion.cleaning import smoothed
from rallyflow.motion.gaps import interpolate, runs
from rallyflow.motion.inspection.findings import Finding, Grade, Limit, odd_frames, spoken
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import CORE_JOINTS, SIDES, both_sides

JITTER_M = Limit(doubt=0.012, fault=0.017)
"""The thresholds on the median joint's jitter, as a standard deviation in metres per axis. Mocap has under 0.005."""
JOINT_JITTER_M = Limit(doubt=0.03, fault=0.035, lasting_s=1.0)
"""The thresholds on any one joint's jitter, as a standard deviation in metres. A fast hand briefly reaches them."""
JITTER_LAG_S = 0.04
"""Seconds between the samples whose differences measure jitter."""
JITTER_ORDER = 5
"""The order of the differences that measure jitter. They pass what is above 7 Hz, where a body hardly moves."""
JITTER_WINDOW_S = 0.6
"""Seconds over which the median of jitter is taken, which leaves out impacts and glitches."""
SWING_ROUGHNESS_S = 0.002
"""Metres of apparent jitter that are discounted for each m/s at which a joint swings, as in a sprint."""
NOISE_GAIN = 1.538 * math.comb(2 * JITTER_ORDER, JITTER_ORDER) ** 0.5
"""The factor from white noise's standard deviation per axis to the median length of its high-order differences."""
LEAP_M = 0.06
"""The least metres by which a joint's step between frames must differ from its local median to be a discontinuity."""
GLITCH_S = 0.05
"""The longest duration in seconds, and at least a frame, of a tracking glitch: a joint that leaps and comes back."""
GLITCHES_M_S = Limit(doubt=1.0, fault=1.5)
"""The thresholds on the metres that glitches leap in each second, there and back. Poor mocap reaches 0.75."""
SPARED_LEAPS = 4
"""The number of a motion's largest leaps that its rate of glitches leaves out: any capture may have two glitches."""
JUMP_M = Limit(doubt=0.13, fault=0.15)
"""The thresholds in metres on a lasting jump of the median joint between frames. One limb's may be a found marker."""
LIMBS = {"legs": ("knee", "ankle"), "arms": ("elbow", "wrist")}
SWAP_RATIO = 3.0
"""How many times nearer to the opposite limb's last position than its own a limb must land, in a left-right swap."""
FROZEN_M_S = 0.002
"""The speed in m/s that no joint exceeds in a frozen motion. Someone standing still sways at several times it."""
FROZEN_S = 0.25
"""The least seconds of total stillness that count as a freeze: longer than the few frames that a recorder repeats."""
HALT_M_S = Limit(doubt=0.07, fault=0.12)
"""The thresholds in m/s on the joints' mean speed just before or after a freeze, which make the stop too abrupt."""


def roughness(motion: Motion) -> np.ndarray:
    """(frames, joints) each joint's high-frequency noise in metres, whose median estimates its standard deviation.

    The ends have no row.
    """
    lag = max(1, round(JITTER_LAG_S * motion.fps))
    rough = motion.positions
    for _ in range(JITTER_ORDER):
        rough = rough[lag:] - rough[:-lag]
    return length(rough) / NOISE_GAIN


def jitter(motion: Motion) -> Iterator[Finding]:
    rough, window = roughness(motion), odd_frames(JITTER_WINDOW_S, motion.fps)
    if len(rough) < window // 2 + 1:
        return
    lost = len(motion) - len(rough)
    rough = np.pad(rough, ((lost // 2, lost - lost // 2), (0, 0)), mode="symmetric")
    swing = smoothed(motion.positions - motion.joint("pelvis")[:, None], JITTER_LAG_S * motion.fps)
    speeds = length(np.gradient(swing, axis=0)) * motion.fps
    noise = median_filter(rough - SWING_ROUGHNESS_S * speeds, window, axes=0, mode="reflect")
    if excess := JITTER_M.excess(np.median(noise, axis=1), motion.fps):
        subject, joints = "joints jitter", tuple[str, ...]()
    elif excess := JOINT_JITTER_M.excess(noise, motion.fps):
        subject, joints = f"{spoken(motion.joints[excess.column])} jitters", (motion.joints[excess.column],)
    else:
        return
    what = f"the {subject} by up to {100 * excess.value:.1f} cm from frame to frame, faster than a body can shake"
    yield Finding.during(motion, excess.frames, "jitter", excess.grade, what, joints)


def mend_glitches(motion: Motion) -> tuple[Motion, list[Finding]]:
    """A motion with its brief tracking glitches interpolated, and the findings of those and lasting jumps or swaps."""
    steps = np.diff(motion.positions, axis=0)
    brief = max(1, round(GLITCH_S * motion.fps))
    usual = median_filter(steps, 2 * max(2, brief) + 1, axes=0, mode="mirror")
    leaps = steps - usual
    leapt = length(leaps) > np.maximum(LEAP_M, length(usual))
    positions, findings, glitches = motion.positions.copy(), [], length(leaps) * leapt
    kept = range(len(motion))
    for near in runs(binary_dilation(leapt.any(axis=1), np.ones(brief, bool))):
        first, last = near.start + np.flatnonzero(leapt[near].any(axis=1))[[0, -1]]
        event = range(first, last + 1)
        frames = range(first + 1, last + 2)
        if last < brief:
            kept = range(last + 1, kept.stop)
        elif first >= len(steps) - brief:
            kept = range(kept.start, first + 1)
        elif lasting := _swap(motion, event) or _jump(motion, frames, leaps[event].sum(axis=0)):
            findings.append(lasting)
            glitches[event] = 0
        elif len(event) <= 2 * brief + 1:
            positions[first + 1 : last + 1, leapt[event].any(axis=0)] = np.nan
    findings += _glitches(motion, glitches, brief)
    start_s = motion.start_s + kept.start / motion.fps
    return replace(motion, positions=interpolate(positions)[kept], start_s=start_s), findings


def freezes(motion: Motion) -> Iterator[Finding]:
    speeds = length(np.diff(motion.positions, axis=0)) * motion.fps
    beside = odd_frames(GLITCH_S, motion.fps) + 1
    for still in runs(speeds.max(axis=1) < FROZEN_M_S):
        sides = (speeds[max(0, still.start - beside) : still.start], speeds[still.stop : still.stop + beside])
        speed = max((float(side.mean(axis=1).min()) for side in sides if len(side) == beside), default=0.0)
        if len(still) >= FROZEN_S * motion.fps and (excess := HALT_M_S.excess(np.array([speed]), motion.fps)):
            what = f"the body is frozen, with no time to slow from {speed:.2f} m/s or to regain it"
            yield Finding.during(motion, still, "freeze", excess.grade, what)


def _glitches(motion: Motion, leaps: np.ndarray, brief: int) -> Iterator[Finding]:
    """The finding of a motion's glitches, graded by their rate. `leaps` is (steps, joints) in metres, 0 for none.

    A glitch lasts at most `brief` frames.
    """
    if not (landings := 1 + np.flatnonzero(leaps.any(axis=1))).size:
        return
    step, column = np.unravel_index(leaps.argmax(), leaps.shape)
    joint, rate = motion.joints[column], np.sort(leaps.max(axis=1))[:-SPARED_LEAPS].sum() * motion.fps / len(motion)
    largest = f"the {spoken(joint)} leaps {100 * leaps.max():.0f} cm in one frame"
    if excess := GLITCHES_M_S.excess(np.array([rate]), motion.fps):
        what = f"joints leap off their paths and back in {len(landings)} frames, and at worst {largest}"
        yield Finding.during(motion, range(landings[0], landings[-1] + 1), "glitch", excess.grade, what, (joint,))
    else:
        count = 1 + (np.diff(landings) > brief).sum()
        what = f"{largest}, a glitch of the capture" + f" (the largest of {count})" * int(count > 1)
        start = landings[landings > step - brief][0]
        yield Finding.during(motion, range(start, start + 1), "glitch", Grade.NOTE, what, (joint,))


def _jump(motion: Motion, frames: range, leaps: np.ndarray) -> Finding | None:
    """The finding that a whole body teleports, or None. `leaps` is each joint's (3,) jump off its path in metres."""
    size = np.median(length(leaps[[motion.joints.index(name) for name in CORE_JOINTS]]), keepdims=True)
    if not (excess := JUMP_M.excess(size, motion.fps)):
        return None
    what = f"the whole body jumps {100 * excess.value:.0f} cm between frames, as if teleported"
    return Finding.during(motion, frames, "jump", excess.grade, what)


def _swap(motion: Motion, steps: range) -> Finding | None:
    swapped = []
    for limbs, parts in LIMBS.items():
        ends = np.array(
            [[motion.joint(f"{side}_{part}")[[steps.start, steps.stop]] for part in parts] for side in SIDES]
        )
        before, after = np.moveaxis(ends - motion.joint("pelvis")[[steps.start, steps.stop]], 2, 0)
        if length(after - before).mean() > max(LEAP_M, SWAP_RATIO * length(after - before[::-1]).mean()):
            swapped.append(limbs)
    if not swapped:
        return None
    what = f"the left and right {' and '.join(swapped)} swap places"
    joints = both_sides(*(part for limbs in swapped for part in LIMBS[limbs]))
    return Finding.during(motion, range(steps.stop, steps.stop + 1), "swap", Grade.FAULT, what, joints)
