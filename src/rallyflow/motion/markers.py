"""From a laboratory's markers to a recording of joint centres."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, quoted, warn
from rallyflow.geometry.vectors import length
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.gaps import MAX_GAP_FRAMES, mark_missing, runs
from rallyflow.motion.joint_centres import joint_centres
from rallyflow.motion.segments import fill_from_neighbours
from rallyflow.skeletons.identify import match_names
from rallyflow.skeletons.joint_maps import read_joint_map
from rallyflow.skeletons.joints import LIMB_JOINTS, lacking_limbs
from rallyflow.skeletons.landmarks import match_landmarks
from rallyflow.skeletons.spelling import Points

PELVIS_WIDTHS_M = (0.13, 0.4)
"""Between the anterior spines, from a small child's to a large adult's."""
USUAL_PELVIS_WIDTH_M = 0.24
METRES_PER_UNIT = (1.0, 0.01, 0.001)


def from_markers(recording: Recording, declared: str | Path | None) -> Recording | None:
    """The centres of the joints under a marker set, in the file's unit and axes; None if the file is no marker set.

    A joint that a joint map gives is taken from there.
    """
    names = recording.names or ()
    if recording.is_ours or not match_landmarks(names):
        return None
    markers = mark_missing(recording.points)
    # A marker that is in no frame, as a medial one is after the static trial, is no marker.
    landmarks = match_landmarks(np.where(np.isfinite(markers[..., 0]).any(axis=0), names, "").tolist())
    mapped = read_joint_map(declared, len(names), names)[0] if isinstance(declared, Path) else {}
    if not lacking_limbs(mapped) or _has_keypoints(names, landmarks):
        return None
    if not landmarks:
        raise InputError(f"{recording.path}: a marker on the front of the pelvis is in no frame. Add it at the source.")

    scale = _metres_per_unit(markers, landmarks)
    paths = _landmark_paths(names, markers * scale, landmarks | mapped)
    joints = joint_centres(paths) | {name: paths[name] for name in mapped}
    if lacking := lacking_limbs(joints):
        raise InputError(
            f"{recording.path}: no markers are known that give {', '.join(lacking)}. A whole body is needed. "
            "If they are there, set skeleton to a YAML joint map that names them, such as 'left_wrist: [LWRA, LWRB]'."
        )
    whole = _whole_body(recording, joints)
    if "head" in joints and any(len(gap) > MAX_GAP_FRAMES for gap in runs(np.isnan(joints["head"][whole, 0]))):
        warn("The head's markers are hidden at times, so the head is put in line with the trunk.")
        del joints["head"]
    points = np.stack(list(joints.values()), axis=1)[: whole.stop] / scale
    return replace(recording, points=points, names=tuple(joints), first_frame=whole.start, is_ours=True)


def _has_keypoints(names: tuple[str, ...], landmarks: Points) -> bool:
    """Whether a pose model's joints stand beside the markers, as in OpenCap's files, whose markers are made of them."""
    joints = match_names(names)
    on_skin = {index for points in landmarks.values() for index in points}
    return not lacking_limbs(joints) and joints["left_hip"][0] not in on_skin


def _metres_per_unit(markers: np.ndarray, landmarks: Points) -> float:
    """The unit that the pelvis shows. The regressions need one before the body is there to check the declared one."""
    widths = length(markers[:, landmarks["left_asis"][0]] - markers[:, landmarks["right_asis"][0]])
    width = float(np.median(widths[widths > 0])) if (widths > 0).any() else USUAL_PELVIS_WIDTH_M
    fitting = (unit for unit in METRES_PER_UNIT if PELVIS_WIDTHS_M[0] < width * unit < PELVIS_WIDTHS_M[1])
    return next(fitting, USUAL_PELVIS_WIDTH_M / width)


def _landmark_paths(names: tuple[str, ...], markers: np.ndarray, landmarks: Points) -> dict[str, np.ndarray]:
    """Each landmark's path, and each cluster's markers. Hidden markers are placed by their neighbours, and reported."""
    hidden = np.isnan(markers[..., 0])
    filled, placed = markers.copy(), []
    for index in sorted({index for points in landmarks.values() for index in points if hidden[:, index].any()}):
        filled[:, index] = fill_from_neighbours(markers, index)
        if np.isfinite(filled[hidden[:, index], index]).any():
            placed.append(names[index])
    if placed:
        warn(f"Where hidden, these markers were placed by three others on the same segment: {quoted(placed)}.")
    chosen = {name: filled[:, list(points)] for name, points in landmarks.items()}
    return {name: points if name.endswith("cluster") else points.mean(axis=1) for name, points in chosen.items()}


def _whole_body(recording: Recording, joints: dict[str, np.ndarray]) -> slice:
    """The frames from the first to the last that has every limb. People walk into the cameras' view, and out of it."""
    whole = np.flatnonzero(np.isfinite([joints[name][:, 0] for name in LIMB_JOINTS]).all(axis=0))
    frames = len(recording.points)
    if not len(whole):
        return slice(0, frames)
    start = int(whole[0]) if whole[0] > MAX_GAP_FRAMES else 0
    stop = int(whole[-1]) + 1 if frames - 1 - whole[-1] > MAX_GAP_FRAMES else frames
    if stop - start < frames:
        warn(f"The whole body is seen only in frames {start} to {stop - 1} of 0 to {frames - 1}. No others are used.")
    return slice(start, stop)
