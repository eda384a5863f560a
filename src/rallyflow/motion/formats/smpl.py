"""The parameters of SMPL, SMPL+H and SMPL-X, under the names that data sets and pose estimators give them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.motion.formats.recording import Recording, check_magnitude
from rallyflow.motion.motion import Capture

BODY_JOINTS = 22
"""The number of joints that SMPL, SMPL+H and SMPL-X share, the pelvis first. Hands and face follow."""
FAMILIES = {24: "SMPL", 52: "SMPL+H", 55: "SMPL-X"}
"""The names of the SMPL body models, by their number of joints."""
POSE_KEYS = ("pose_world", "smpl_poses", "poses", "pose", "fullpose", "pose_aa", "thetas", "pred_rotmat")
"""The names that programs give the array of SMPL joint rotations, best first: world axes before a camera's."""
ROOT_KEYS = ("global_orient", "root_orient")
BODY_KEYS = ("body_pose", "pose_body")
TRANSLATION_KEYS = ("trans_world", "smpl_trans", "trans", "transl", "pred_trans")
SHAPE_KEYS = ("betas", "smpl_betas", "beta", "pred_shape")
ROTATION_KEYS = (*POSE_KEYS, *ROOT_KEYS, *BODY_KEYS)


@dataclass(frozen=True)
class Habits:
    """The conventions that a program's SMPL files do not state: capture method, up axis, rate, gender and model."""

    capture: Capture = Capture.UNKNOWN
    up: str | None = None
    fps: float | None = None
    gender: str | None = None
    family: str | None = None


PROGRAMS = {
    "smpl_params_global": Habits(Capture.ONE_CAMERA, "y", family="SMPL-X"),  # GVHMR
    "pose_world": Habits(Capture.ONE_CAMERA, "y"),  # WHAM
    "smpl_scaling": Habits(Capture.SEVERAL_CAMERAS, "y", 60, "male"),  # AIST++
    "mocap_framerate": Habits(Capture.MARKERS, "z"),  # AMASS
    "mocap_frame_rate": Habits(Capture.MARKERS, "z"),
}
"""The unstated conventions of each program that writes SMPL files, by the name of an array that identifies it."""


@dataclass(frozen=True)
class Parameters:
    rotations: np.ndarray
    """(frames, 22, 3, 3) each SMPL joint's rotation matrix, relative to its parent."""
    translation: np.ndarray
    """(frames, 3) an SMPL body's global translation in metres."""
    betas: np.ndarray
    """(frames or 1, coefficients) SMPL's coefficients of the body's shape."""
    family: str | None
    """The body model that parameters are for: "SMPL", "SMPL+H" or "SMPL-X"; None if their file does not show it."""
    gender: str | None


def has_parameters(arrays: Mapping[str, np.ndarray]) -> bool:
    """Whether arrays hold SMPL rotations. Joints may be named `poses` too, so some shapes count only beside `betas`."""
    if _first(arrays, BODY_KEYS) is not None:
        return True
    poses = _first(arrays, POSE_KEYS)
    if poses is None:
        return False
    is_flat = poses.ndim == 2 and _first(arrays, TRANSLATION_KEYS) is not None
    return is_flat or poses.shape[-2:] == (3, 3) or _first(arrays, SHAPE_KEYS) is not None or "smpl_poses" in arrays


def habits_of(arrays: Mapping[str, np.ndarray]) -> Habits:
    return next((habits for key, habits in PROGRAMS.items() if key in arrays), Habits())


def read_parameters(path: Path, arrays: Mapping[str, np.ndarray]) -> Parameters:
    """Parse a file's named arrays into SMPL parameters: joint rotations, translation and shape."""
    root, body, habits = _first(arrays, ROOT_KEYS), _first(arrays, BODY_KEYS), habits_of(arrays)
    try:
        poses = _first(arrays, POSE_KEYS)
        parts = [poses] if poses is not None and (root is None or body is None or "poses" in arrays) else [root, body]
        rotations = np.hstack([_as_matrices(part) for part in parts])
        frames, joints = rotations.shape[:2]
        if joints not in (BODY_JOINTS, *FAMILIES):
            raise ValueError(f"{joints} joints")
        translation, betas = _first(arrays, TRANSLATION_KEYS), _first(arrays, SHAPE_KEYS)
        translation = np.zeros((frames, 3)) if translation is None else translation.reshape(frames, 3)
        betas = np.zeros((1, 0)) if betas is None else betas.reshape(-1, betas.shape[-1])
        np.broadcast_shapes((len(betas),), (frames,))
        # AIST++ scales the body and its path to the centimetres of its cameras.
        [scale] = np.ravel(arrays.get("smpl_scaling", 1)).astype(float)
    except (ValueError, IndexError) as error:
        raise InputError(
            f"{path}: its SMPL parameters cannot be read ({error!s:.80}). Save one person's 'poses' as (frames, 72), "
            "(frames, 156) or (frames, 165) rotation vectors, with 'trans' as (frames, 3), and 'betas'."
        ) from None
    check_magnitude(path, translation)
    family = habits.family or FAMILIES.get(joints) or _family_by_other_parts(arrays)
    gender = _text(arrays, "gender") or habits.gender
    return Parameters(rotations[:, :BODY_JOINTS], translation / (scale or np.nan), betas, family, gender)


def with_habits(recording: Recording, arrays: Mapping[str, np.ndarray]) -> Recording:
    """A recording with the capture method, usual up axis and usual rate of the program that saved its arrays."""
    habits = habits_of(arrays)
    up, fps = habits.up or recording.usual_up, habits.fps or recording.usual_fps
    return replace(recording, capture=habits.capture, usual_up=up, usual_fps=fps)


def _as_matrices(rotations: np.ndarray | None) -> np.ndarray:
    """(frames, joints, 3, 3) rotation matrices from rotation vectors or matrices, which may be in a batch of one."""
    from scipy.spatial.transform import Rotation  # Here, so that a study is planned without SciPy.

    if rotations is None:
        raise ValueError("they lack the orientation of the pelvis")
    rotations = (rotations[0] if len(rotations) == 1 and rotations.ndim > 2 else rotations).astype(float)
    if rotations.ndim > 2 and rotations.shape[-2:] == (3, 3):
        return rotations.reshape(len(rotations), -1, 3, 3)
    vectors = rotations.reshape(-1, 3)
    is_known = np.isfinite(vectors).all(axis=1)
    matrices = np.full((len(vectors), 3, 3), np.nan)
    matrices[is_known] = Rotation.from_rotvec(vectors[is_known]).as_matrix()
    return matrices.reshape(len(rotations), -1, 3, 3)


def _family_by_other_parts(arrays: Mapping[str, np.ndarray]) -> str | None:
    if any(key in arrays for key in ("jaw_pose", "pose_jaw", "expression")):
        return "SMPL-X"
    return "SMPL+H" if any(key in arrays for key in ("left_hand_pose", "pose_hand")) else None


def _first(arrays: Mapping[str, np.ndarray], keys: tuple[str, ...]) -> np.ndarray | None:
    return next((arrays[key] for key in keys if key in arrays and arrays[key].dtype.kind in "fiu"), None)


def _text(arrays: Mapping[str, np.ndarray], key: str) -> str | None:
    values = arrays[key].ravel()[:1].tolist() if key in arrays and arrays[key].dtype.kind in "US" else []
    return next(((value.decode("latin-1") if isinstance(value, bytes) else value).lower() for value in values), None)
