"""Joint angles by the joint coordinate systems of the ISB (Wu et al., 2002 and 2005), as the columns of angles.csv."""

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.biomechanics.posture import Columns, Posture
from rallyflow.biomechanics.smoothing import rate
from rallyflow.geometry.rotations import rotation_from_axes
from rallyflow.geometry.vectors import Y_AXIS, degrees_between
from rallyflow.skeletons.joints import SIDES

GIMBAL_DEG = 10
"""The angle in degrees from straight down or up within which a shoulder's plane and rotation are NaN: gimbal lock."""
STRAIGHT_ELBOW_DEG = 15
"""The elbow flexion in degrees under which the shoulder's internal rotation cannot be measured, and is NaN."""


def angle_columns(posture: Posture) -> Columns:
    """The columns of joint angles in degrees, positive in the direction of their names, and of speeds in degrees/s."""
    pelvis = _pelvis(posture)
    turn, lean_right, tilt = _cardan(pelvis, "ZXY")
    flexion, bend_right, twist = _cardan(pelvis.inv() * posture.orientations["spine"], "YXZ")
    angles = {"pelvis_tilt": tilt, "pelvis_obliquity": lean_right, "pelvis_rotation": turn}
    angles |= {"trunk_flexion": flexion, "trunk_bending": bend_right, "trunk_rotation": twist}
    if not {"sacrum", "spine"} & set(posture.source.joints):  # Pelvis and chest then lie on one line.
        angles["trunk_flexion"] = np.full_like(flexion, np.nan)
    for side, outward in zip(SIDES, (1, -1), strict=True):
        limbs = _leg(posture, side, outward, pelvis) | _arm(posture, side, outward)
        angles |= {f"{side}_{name}": values for name, values in limbs.items()}
    speeds = {f"{name}_speed": rate(_unwrapped(values), posture.fps) for name, values in angles.items()}
    return angles | {"pelvis_rotation": _unwrapped(turn)} | speeds


def _pelvis(posture: Posture) -> Rotation:
    """The pelvis's orientation: in the plane of its iliac spines if markers gave those, else the lower trunk's."""
    if "sacrum" not in posture.points:
        return posture.orientations["pelvis"]
    left = posture.orientations["pelvis"].apply(Y_AXIS)
    return rotation_from_axes(y=left, z=np.cross(posture.points["pelvis"] - posture.points["sacrum"], left))


def _leg(posture: Posture, side: str, outward: int, pelvis: Rotation) -> Columns:
    thigh, shank = (posture.orientations[f"{side}_{part}"] for part in ("hip", "knee"))
    backward, leftward, turned_left = _cardan(pelvis.inv() * thigh, "YXZ")
    return {
        "hip_flexion": -backward,
        "hip_adduction": -outward * leftward,
        "hip_internal_rotation": -outward * turned_left,
        "knee_flexion": _cardan(thigh.inv() * shank, "YXZ")[0],
        "ankle_dorsiflexion": _dorsiflexion(posture, side),
    }


def _dorsiflexion(posture: Posture, side: str) -> np.ndarray:
    """(frames,) degrees by which the line from ankle to toe is raised towards the shank; NaN for a foot with no toe.

    Two points do not show how a foot is rolled, so the angle does not rest on the roll that its orientation assumes.
    """
    if f"{side}_toe" not in posture.points:
        return np.full(len(posture.source), np.nan)
    to_toe = posture.points[f"{side}_toe"] - posture.points[f"{side}_ankle"]
    in_shank, in_foot = (posture.orientations[f"{side}_{part}"].inv().apply(to_toe) for part in ("knee", "ankle"))
    return np.degrees(np.arctan2(in_shank[:, 2], in_shank[:, 0]) - np.arctan2(in_foot[:, 2], in_foot[:, 0]))


def _arm(posture: Posture, side: str, outward: int) -> Columns:
    """A shoulder's and an elbow's angles in degrees.

    The plane of elevation is 0 to the chest's side and 90 in front.
    """
    shoulder, elbow, wrist = (posture.points[f"{side}_{part}"] for part in ("shoulder", "elbow", "wrist"))
    arm = posture.orientations["spine"].inv() * posture.orientations[f"{side}_shoulder"]
    # The angles of a right arm, which a rotation about -X raises sideways. A left one is its mirror image.
    mirrored = Rotation.from_quat(arm.as_quat() * (-outward, 1, -outward, 1))
    first, elevation, last = _cardan(mirrored, "ZXZ")
    plane, rotation = first % 360 - 180, last % 360 - 180
    flexion = degrees_between(elbow - shoulder, wrist - elbow)
    has_plane = np.abs(elevation - 90) < 90 - GIMBAL_DEG
    return {
        "shoulder_plane": np.where(has_plane, plane, np.nan),
        "shoulder_elevation": elevation,
        "shoulder_internal_rotation": np.where(has_plane & (flexion > STRAIGHT_ELBOW_DEG), rotation, np.nan),
        "elbow_flexion": flexion,
    }


def _cardan(rotation: Rotation, order: str) -> np.ndarray:
    """(3, frames) the intrinsic Euler or Cardan angles of rotations, in degrees, in this order of axes."""
    return rotation.as_euler(order, degrees=True, suppress_warnings=True).T


def _unwrapped(degrees: np.ndarray) -> np.ndarray:
    """A time series of angles in degrees, unwrapped so that it has no jumps of 360. NaN stays NaN."""
    unwrapped, is_known = degrees.copy(), np.isfinite(degrees)
    unwrapped[is_known] = np.unwrap(degrees[is_known], period=360)
    return unwrapped
