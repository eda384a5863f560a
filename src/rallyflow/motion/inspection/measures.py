"""A motion's mean sliding, floating, jitter and other metrics, on a skeleton scaled to a standard height.

A finding says that a limit was passed. These tell two methods apart that both stay under it.
"""

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.cleaning import smoothed
from rallyflow.motion.ground import find_ground
from rallyflow.motion.inspection.capture import roughness
from rallyflow.motion.inspection.dynamics import is_planted, slip
from rallyflow.motion.inspection.skeleton import long_bone_lengths
from rallyflow.motion.inspection.stance import FPS, Stance
from rallyflow.motion.motion import Motion
from rallyflow.motion.standard import ANKLES, has_toes, standard_body

STEADY_S = 2.0
"""Seconds over which the planted foot's median velocity is its drift. The rest of its velocity is wobble."""
SPEED_SMOOTHING_S = 0.04
"""Standard deviation in seconds of the Gaussian filter before the joints' speed is taken, so jitter is no movement."""
SHARPNESS_SMOOTHING_S = 0.02
"""Standard deviation in seconds of the Gaussian filter over joint paths before the ratio of jerk to acceleration."""
STILL_M_S2 = 1e-3
"""The mean joint acceleration in m/s² under which a motion counts as motionless, and its `sharpness_hz` as 0."""


def measures(source: Motion) -> dict[str, float | None]:
    """An uncleaned motion's mean sliding, floating, jitter and other metrics, by their keys in metrics.json."""
    body = standard_body(source)
    ground, bones, rough = find_ground(body), long_bone_lengths(body), roughness(body)
    stance = Stance.of(body, ground)
    heights = (stance.lowest - stance.floor)[_planted_frames(stance)]
    limbs = stance.motion.positions - stance.motion.joint("pelvis")[:, None]
    at_ankles = _sliding(stance)
    return {
        **(_sliding(Stance.of(standard_body(source, with_toes=True), ground)) if has_toes(source) else at_ankles),
        "floating_mm": float(1000 * np.maximum(heights, 0).mean()),
        "sinking_mm": float(1000 * np.maximum(-heights, 0).mean()),
        "jitter_mm": float(1000 * rough.mean()) if len(rough) else None,
        "bone_variation_pct": float(100 * np.mean(bones.std(axis=0) / bones.mean(axis=0))),
        "joint_speed_m_s": _mean_derivative(smoothed(limbs, SPEED_SMOOTHING_S * FPS), 1),
        "sharpness_hz": _sharpness_hz(smoothed(limbs, SHARPNESS_SMOOTHING_S * FPS)),
        "has_toes": has_toes(source),
        **{ANKLES + key: speed for key, speed in at_ankles.items()},
    }


def _planted_frames(stance: Stance) -> np.ndarray:
    """The indices of the frames in which the body's weight is on a planted support; all frames if there are none."""
    planted = is_planted(stance)
    return np.flatnonzero(planted if planted.any() else ~planted)


def _sliding(stance: Stance) -> dict[str, float]:
    """The planted foot's mean speeds in mm/s: its skate in all, its steady drift, and its wobble to and fro."""
    frames = _planted_frames(stance)
    velocities = stance.velocities[frames, stance.ground_speeds[frames].argmin(axis=1)]
    stretches = np.array_split(velocities, max(1, round(len(velocities) / (STEADY_S * FPS))))
    steady = np.vstack([np.broadcast_to(np.median(each, axis=0), each.shape) for each in stretches])
    speeds = {"skate": slip(stance)[frames], "drift": length(steady), "wobble": length(velocities - steady)}
    return {f"{name}_mm_s": float(1000 * each.mean()) for name, each in speeds.items()}


def _sharpness_hz(paths: np.ndarray) -> float:
    """A motion's sharpness in Hz: the frequency of a sine wave with its joints' ratio of jerk to acceleration.

    People have about 3 Hz whether they stand or sprint, so this shows smoothing where there is no reference.
    """
    acceleration = _mean_derivative(paths, 2)
    return _mean_derivative(paths, 3) / acceleration / (2 * np.pi) if acceleration > STILL_M_S2 else 0.0


def _mean_derivative(paths: np.ndarray, order: int) -> float:
    return float(length(np.diff(paths, order, axis=0)).mean() * FPS**order)
