"""The demo's two synthetic motions: a player who steps in and swings a forehand, and the same at an impossible lean.

The plausible one is balanced by construction: its centre of mass follows an inverted pendulum whose centre of pressure
stays under the planted feet (Kajita's cart-table model).
"""

from pathlib import Path

import numpy as np

from rallyflow.geometry.rotations import rotation_about
from rallyflow.geometry.vectors import X_AXIS, Y_AXIS, Z_AXIS, length, unit
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.tennis import GRAVITY

FPS = 50
SHEET_VALUES = {"skeleton": "smpl22", "fps": FPS, "units": "m", "up": "z"}
"""The cells of motions.tsv, by column, that describe the demo's motion files: skeleton, rate, unit and up axis."""

# The body: a person of 1.75 m who faces along X.
THIGH_M = 0.43
SHIN_M = 0.42
UPPER_ARM_M = 0.29
FOREARM_M = 0.25
TRUNK_M = 0.51
HEAD_M = 0.16
HALF_HIPS_M = 0.09
HALF_SHOULDERS_M = 0.18
ANKLE_HEIGHT_M = 0.07
ANKLE_TO_TOE_M = (0.13, 0.0, -0.05)
ANKLE_TO_PRESSURE_M = 0.04
"""Metres ahead of the ankle at which a planted foot bears its load."""

# The movement.
HALF_STANCE_M = 0.08
"""Half the stance width of the demo's synthetic walker: metres from the line of travel to either foot."""
PELVIS_HEIGHT_M = 0.855
"""The pelvis's height in metres, with the knees a little bent so that the legs can reach each step."""
KNEE_DIP_M = 0.05
"""Metres by which the demo's synthetic player lowers the pelvis during the forehand."""
STEP_LENGTH_M = 0.4
FOOT_LIFT_M = 0.1
WAIT_S = 0.55
"""Seconds for which the demo's synthetic player stands still before the first step."""
STEP_S = 0.65
DOUBLE_SUPPORT_S = 0.2
"""Seconds of double support at the end of each step, in which both feet are down."""
FOREHAND_S = 1.5
IMPOSSIBLE_LEAN_M = np.array([0.0, 0.46])
"""Metres along X and Y by which the centre of mass is shifted off the feet in the demo's implausible motion."""
LEAN_DROP_M = 0.27
"""Metres by which the pelvis is lowered in the demo's implausible, leaning motion."""
BALANCING_ROUNDS = 6
"""Iterations of shifting a synthetic player's pelvis until the body's centre of mass follows its planned path."""

SMPL_SPINE_HEIGHTS_M = {0: 0, 3: 0.25 * TRUNK_M, 6: 0.5 * TRUNK_M, 9: 0.7 * TRUNK_M, 12: TRUNK_M, 15: TRUNK_M + HEAD_M}
"""The heights in metres of the spine's joints above the pelvis, by SMPL's index."""
SMPL_NECK = 12
SMPL_LEFT_LIMBS = np.array([1, 4, 7, 10, 13, 16, 18, 20])
"""SMPL's indices of the left hip, knee, ankle, toe, collar, shoulder, elbow and wrist. Each right one is the next."""


def write_demo_motion(path: Path, plausible: bool) -> None:
    """Write four seconds of the demo's motion as an .npy file, to be read with SHEET_VALUES."""
    np.save(path, step_and_swing(plausible).astype(np.float32))


def step_and_swing(plausible: bool = True, steps: int = 3) -> np.ndarray:
    """(frames, 22, 3) SMPL's joints of a player who steps in and swings, at FPS, in metres with Z up."""
    time = np.arange(round((WAIT_S + steps * STEP_S + FOREHAND_S) * FPS)) / FPS
    ankles, pressure = _footwork(time, steps)
    swing = np.clip((time - time[-1]) / FOREHAND_S + 1, 0, 1)
    centre = _pendulum(pressure)
    height = PELVIS_HEIGHT_M - KNEE_DIP_M * np.sin(np.pi * swing) ** 2
    if not plausible:
        lean = _ease(time / (2 * WAIT_S))
        centre = centre + lean[:, None] * IMPOSSIBLE_LEAN_M
        height = height - LEAN_DROP_M * lean
    pelvis = np.c_[centre, height]
    skeleton = SKELETONS["smpl22"]
    for _ in range(BALANCING_ROUNDS):
        points = _pose(pelvis, ankles, swing)
        pelvis[:, :2] += centre - mass_centre(Motion(skeleton.names, skeleton.select(points), FPS))[:, :2]
    return points


def _footwork(time: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """A synthetic walk's (2, frames, 3) ankle paths and (frames, 2) centre of pressure, in metres."""
    planted = np.array([[0, HALF_STANCE_M, ANKLE_HEIGHT_M], [0, -HALF_STANCE_M, ANKLE_HEIGHT_M]])
    ankles = np.repeat(planted[:, None], len(time), axis=1)
    moments = [WAIT_S - DOUBLE_SUPPORT_S]
    supports = [planted.mean(axis=0)]
    for step in range(steps):
        foot = step % 2
        lift_off = WAIT_S + step * STEP_S
        stride = min(step + 1, steps - 1) * STEP_LENGTH_M - planted[foot, 0]
        phase = np.clip((time - lift_off) / (STEP_S - DOUBLE_SUPPORT_S), 0, 1)
        ankles[foot, :, 0] += stride * _ease((phase - 0.08) / 0.84)
        ankles[foot, :, 2] += FOOT_LIFT_M * _ease(np.minimum(phase, 1 - phase) / 0.4)
        planted[foot, 0] += stride
        moments += [lift_off, lift_off + STEP_S - DOUBLE_SUPPORT_S]
        supports += [planted[1 - foot].copy()] * 2
    moments.append(WAIT_S + steps * STEP_S)
    supports.append(planted.mean(axis=0))
    x, y = (np.interp(time, moments, np.array(supports)[:, axis]) for axis in (0, 1))
    return ankles, np.c_[x + ANKLE_TO_PRESSURE_M, y]


def _pendulum(pressure: np.ndarray) -> np.ndarray:
    """(frames, 2) the path of the centre of mass of a linear inverted pendulum, from its centre of pressure."""
    slope = np.diff(np.eye(len(pressure)), axis=0) * FPS
    return np.linalg.solve(np.eye(len(pressure)) + PELVIS_HEIGHT_M / GRAVITY * slope.T @ slope, pressure)


def _pose(pelvis: np.ndarray, ankles: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """(frames, 22, 3) the demo player's SMPL joints in metres. `swing` runs from 0 to 1 over the forehand."""
    turn = np.sin(2 * np.pi * swing) * np.sin(np.pi * swing)
    reach = np.sin(np.pi * swing) ** 2
    hips = rotation_about(Z_AXIS, -0.2 * turn)
    chest = rotation_about(Z_AXIS, -0.7 * turn) * rotation_about(Y_AXIS, 0.08 + 0.12 * reach)
    points = np.zeros((len(pelvis), 22, 3))
    for index, height in SMPL_SPINE_HEIGHTS_M.items():
        points[:, index] = pelvis + chest.apply(Z_AXIS * height)
    neck = points[:, SMPL_NECK]
    for is_right, outward in enumerate((1, -1)):
        ankle = ankles[is_right]
        hip = pelvis + hips.apply(Y_AXIS * outward * HALF_HIPS_M)
        leg = [hip, _knee(hip, ankle), ankle, ankle + ANKLE_TO_TOE_M]

        shoulder = neck + chest.apply(Y_AXIS * outward * HALF_SHOULDERS_M - Z_AXIS * 0.04)
        sweep = rotation_about(Z_AXIS, -0.9 * turn * is_right)
        raised = rotation_about(X_AXIS, outward * (0.15 + (0.9 if is_right else 0.3) * reach))
        counterswing = rotation_about(Y_AXIS, -0.8 * (ankles[1 - is_right, :, 0] - ankle[:, 0]))
        upper_arm = chest * sweep * raised * counterswing
        forearm = upper_arm * rotation_about(Y_AXIS, -0.6 - 0.3 * reach)
        elbow = shoulder - upper_arm.apply(Z_AXIS * UPPER_ARM_M)
        arm = [(neck + shoulder) / 2, shoulder, elbow, elbow - forearm.apply(Z_AXIS * FOREARM_M)]
        points[:, SMPL_LEFT_LIMBS + is_right] = np.stack(leg + arm, axis=1)
    return points


def _knee(hip: np.ndarray, ankle: np.ndarray) -> np.ndarray:
    """(frames, 3) the position in metres of a knee that bends forwards, by inverse kinematics from hip and ankle."""
    down = unit(ankle - hip)
    distance = length(ankle - hip, keepdims=True)
    along = (THIGH_M**2 - SHIN_M**2 + distance**2) / (2 * distance)
    ahead = np.sqrt(np.maximum(THIGH_M**2 - along**2, 0))
    return hip + along * down + ahead * unit(np.cross(down, Y_AXIS))


def _ease(phase: np.ndarray) -> np.ndarray:
    """A cosine easing curve, which rises smoothly from 0 to 1 as `phase` does."""
    return (1 - np.cos(np.pi * np.clip(phase, 0, 1))) / 2
