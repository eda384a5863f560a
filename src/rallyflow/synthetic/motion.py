"""A player who steps in and swings a forehand, and a twin who does it at a lean that no body could hold.

The sound motion is balanced by construction: its centre of mass follows an inverted pendulum whose centre of
pressure stays under the planted feet (Kajita's cart-table model).
"""

from pathlib import Path

import numpy as np

from rallyflow.geometry.vectors import length, rotation_about, unit
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.motion import Motion
from rallyflow.motion.skeletons import SKELETONS

FPS = 50
SHEET_VALUES = {"skeleton": "smpl22", "fps": FPS, "units": "m", "up": "z"}
"""The columns of motions.tsv that read the files of `write_demo_motion`."""

# Metres, for a person of 1.75 m who faces along X.
THIGH, SHIN, UPPER_ARM, FOREARM, TRUNK, HEAD = 0.43, 0.42, 0.29, 0.25, 0.51, 0.16
HALF_HIPS, HALF_SHOULDERS, HALF_STANCE = 0.09, 0.18, 0.08
ANKLE_HEIGHT, ANKLE_TO_TOE, ANKLE_TO_SOLE = 0.07, (0.13, 0.0, -0.05), 0.04
PELVIS_HEIGHT, KNEE_DIP, STEP_LENGTH, FOOT_LIFT = 0.855, 0.05, 0.4, 0.1
IMPOSSIBLE_LEAN = np.array([0.0, 0.38])
"""How far the twin's centre of mass hangs beside its feet, along X and Y."""

# Seconds.
WAIT, STEP, DOUBLE_SUPPORT, SWING = 0.55, 0.65, 0.2, 1.5
GRAVITY = 9.81
X, Y, Z = np.eye(3)


def write_demo_motion(path: Path, plausible: bool) -> None:
    """Four seconds as an .npy file, to be read with SHEET_VALUES."""
    np.save(path, step_and_swing(plausible).astype(np.float32))


def step_and_swing(plausible: bool = True, steps: int = 3) -> np.ndarray:
    """(frames, 22, 3): SMPL's joints at FPS, in metres with Z up."""
    time = np.arange(round((WAIT + steps * STEP + SWING) * FPS)) / FPS
    ankles, pressure = _footwork(time, steps)
    swing = np.clip((time - time[-1]) / SWING + 1, 0, 1)
    centre = _pendulum(pressure)
    height = PELVIS_HEIGHT - KNEE_DIP * np.sin(np.pi * swing) ** 2
    if not plausible:
        lean = _ease(time / (2 * WAIT))
        centre = centre + lean[:, None] * IMPOSSIBLE_LEAN
        height = height - 0.19 * lean
    pelvis = np.c_[centre, height]
    skeleton = SKELETONS["smpl22"]
    for _ in range(6):
        points = _pose(pelvis, ankles, swing)
        pelvis[:, :2] += centre - mass_centre(Motion(skeleton.names, skeleton.select(points), FPS))[:, :2]
    return points


def _footwork(time: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The left and right ankles (2, frames, 3), and the centre of pressure (frames, 2). The last step closes."""
    planted = np.array([[0, HALF_STANCE, ANKLE_HEIGHT], [0, -HALF_STANCE, ANKLE_HEIGHT]])
    ankles = np.repeat(planted[:, None], len(time), axis=1)
    moments, supports = [WAIT - DOUBLE_SUPPORT], [planted.mean(axis=0)]
    for step in range(steps):
        foot, lift_off = step % 2, WAIT + step * STEP
        stride = min(step + 1, steps - 1) * STEP_LENGTH - planted[foot, 0]
        phase = np.clip((time - lift_off) / (STEP - DOUBLE_SUPPORT), 0, 1)
        ankles[foot, :, 0] += stride * _ease((phase - 0.08) / 0.84)
        ankles[foot, :, 2] += FOOT_LIFT * _ease(np.minimum(phase, 1 - phase) / 0.4)
        planted[foot, 0] += stride
        moments += [lift_off, lift_off + STEP - DOUBLE_SUPPORT]
        supports += [planted[1 - foot].copy()] * 2
    moments.append(WAIT + steps * STEP)
    supports.append(planted.mean(axis=0))
    x, y = (np.interp(time, moments, np.array(supports)[:, axis]) for axis in (0, 1))
    return ankles, np.c_[x + ANKLE_TO_SOLE, y]


def _pendulum(pressure: np.ndarray) -> np.ndarray:
    """The centre of mass c for which c - (height / g) c'' is the centre of pressure, at rest at both ends."""
    slope = np.diff(np.eye(len(pressure)), axis=0) * FPS
    return np.linalg.solve(np.eye(len(pressure)) + PELVIS_HEIGHT / GRAVITY * slope.T @ slope, pressure)


def _pose(pelvis: np.ndarray, ankles: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """`swing` runs from 0 to 1 over the forehand: back, through, and to rest."""
    turn = np.sin(2 * np.pi * swing) * np.sin(np.pi * swing)
    reach = np.sin(np.pi * swing) ** 2
    hips = rotation_about(Z, -0.2 * turn)
    chest = rotation_about(Z, -0.7 * turn) @ rotation_about(Y, 0.08 + 0.12 * reach)
    points = np.zeros((len(pelvis), 22, 3))
    for index, height in {0: 0, 3: 0.25 * TRUNK, 6: 0.5 * TRUNK, 9: 0.7 * TRUNK, 12: TRUNK, 15: TRUNK + HEAD}.items():
        points[:, index] = pelvis + chest @ Z * height
    for right, outward in enumerate((1, -1)):
        hip = pelvis + hips @ Y * outward * HALF_HIPS
        toe = ankles[right] + ANKLE_TO_TOE
        shoulder = points[:, 12] + chest @ (Y * outward * HALF_SHOULDERS - Z * 0.04)
        counterswing = 0.8 * (ankles[1 - right, :, 0] - ankles[right, :, 0])
        raised = rotation_about(X, outward * (0.15 + (0.9 if right else 0.3) * reach))
        arm = chest @ rotation_about(Z, -0.9 * turn * right) @ raised @ rotation_about(Y, -counterswing)
        elbow = shoulder - arm @ Z * UPPER_ARM
        wrist = elbow - arm @ rotation_about(Y, -0.6 - 0.3 * reach) @ Z * FOREARM
        limbs = [hip, _knee(hip, ankles[right]), ankles[right], toe, (points[:, 12] + shoulder) / 2]
        points[:, np.array([1, 4, 7, 10, 13, 16, 18, 20]) + right] = np.stack([*limbs, shoulder, elbow, wrist], axis=1)
    return points


def _knee(hip: np.ndarray, ankle: np.ndarray) -> np.ndarray:
    down, distance = unit(ankle - hip), length(ankle - hip)[:, None]
    along = (THIGH**2 - SHIN**2 + distance**2) / (2 * distance)
    return hip + along * down + np.sqrt(np.maximum(THIGH**2 - along**2, 0)) * unit(np.cross(down, Y))


def _ease(phase: np.ndarray) -> np.ndarray:
    return (1 - np.cos(np.pi * np.clip(phase, 0, 1))) / 2
