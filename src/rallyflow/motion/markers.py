"""Convert a recording of a laboratory's skin markers into one of joint centres."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, quoted, warn
from rallyflow.geometry.vectors import length
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.gaps import MAX_GAP_FRAMES, mark_missing, runs
from rallyflow.motion.joint_centres import joint_centres, lacking_markers
from rallyflow.motion.labelling import LANDMARKS, label_markers
from rallyflow.motion.motion import Capture
from rallyflow.motion.segments import fill_from_neighbours
from rallyflow.skeletons.identify import match_names
from rallyflow.skeletons.joint_maps import read_joint_map
from rallyflow.skeletons.joints import LIMB_JOINTS, lacking_limbs
from rallyflow.skeletons.landmarks import are_computed, has_pelvis_markers, match_landmarks
from rallyflow.skeletons.spelling import Points

PELVIS_WIDTHS_M = (0.13, 0.4)
"""The range of distances in metres between the anterior iliac spines, from a small child's to a large adult's."""
USUAL_PELVIS_WIDTH_M = 0.24
METRES_PER_UNIT = (1.0, 0.01, 0.001)
MIN_KNOWN_LANDMARKS = 6
"""The fewest markers that must be known by name before the others are labelled by their geometry."""
AUGMENTED = "_study"
"""The name suffix of the virtual markers that OpenCap and Pose2Sim derive from keypoints, and which are preferred."""


def from_markers(recording: Recording, declared: str | Path | None) -> Recording | None:
    """The centres of the joints under a marker set, in the file's unit and axes; None if the file is no marker set.

    A joint that a joint map gives is taken from there.
    """
    names = recording.names or ()
    if recording.is_ours or recording.is_rig or not names:
        return None
    markers = mark_missing(recording.points)
    mapped = read_joint_map(declared, len(names), names)[0] if isinstance(declared, Path) else {}
    is_augmented = any(name.endswith(AUGMENTED) for name in names)
    landmarks = _find_landmarks(recording.path, names, markers, mapped, is_augmented) if lacking_limbs(mapped) else None
    if landmarks is None:
        return None
    scale = _metres_per_unit(markers, landmarks)
    paths = _landmark_paths(names, markers * scale, landmarks)
    joints = joint_centres(paths) | {name: paths[name] for name in mapped}
    if lacking := lacking_limbs(joints):
        # An elbow is placed by its shoulder, so it may be lacking though its own markers are there.
        lacking = [name for name in lacking if name in lacking_markers(landmarks)] or lacking
        raise InputError(
            f"{recording.path}: no markers are known that give {', '.join(lacking)}. A whole body is needed. "
            "If they are there, set skeleton to a YAML joint map that names them, such as 'left_wrist: [LWRA, LWRB]'."
        )
    whole = _whole_body(recording, joints)
    if "head" in joints and any(len(gap) > MAX_GAP_FRAMES for gap in runs(np.isnan(joints["head"][whole, 0]))):
        warn("The head's markers are hidden at times, so the head is put in line with the trunk.")
        del joints["head"]
    points = np.stack(list(joints.values()), axis=1)[: whole.stop] / scale
    capture = Capture.SEVERAL_CAMERAS if is_augmented else Capture.MARKERS
    return replace(
        recording, points=points, names=tuple(joints), first_frame=whole.start, is_ours=True, capture=capture
    )


def _find_landmarks(
    path: Path, names: tuple[str, ...], markers: np.ndarray, mapped: Points, is_augmented: bool
) -> Points | None:
    """Each bony landmark's marker indices, by name or else by geometry; None if the points are no marker set."""
    # A marker that is in no frame, as a medial one is after the static trial, is no marker.
    seen = np.where(np.isfinite(markers[..., 0]).any(axis=0), names, "").tolist()
    named = _augmented_landmarks(seen) if is_augmented else match_landmarks(seen)
    if not is_augmented and _has_keypoints(names, named):
        return None
    found = _by_geometry(names, markers, named | mapped)
    if not {"left_asis", "right_asis"} <= (named | found).keys():
        if has_pelvis_markers(names):
            raise InputError(f"{path}: a marker on the front of the pelvis is in no frame. Add it at the source.")
        return None
    if found:
        taken = ", ".join(f"'{names[index]:.40}' on the {name.replace('_', ' ')}" for name, (index,) in found.items())
        warn(f"Some markers' names are not known. By where they lie and how they move, they are taken as: {taken}.")
    return named | mapped | found


def _augmented_landmarks(names: list[str]) -> Points:
    """Each bony landmark's point indices in an OpenCap or Pose2Sim file: its virtual markers, or else keypoints."""
    landmarks = match_landmarks([name.removesuffix(AUGMENTED) if name.endswith(AUGMENTED) else "" for name in names])
    keypoints = match_names(["" if name.endswith(AUGMENTED) else name for name in names])
    lacking = {name: keypoints[name] for name in lacking_markers(landmarks) if name in keypoints}
    return landmarks | lacking | ({"skull": keypoints["head"]} if "head" in keypoints else {})


def _has_keypoints(names: tuple[str, ...], landmarks: Points) -> bool:
    """Whether a file's point names give a whole skeleton of joints, and not skin markers such as R.Thigh and R.Knee."""
    joints = match_names(names)
    on_skin = {index for points in landmarks.values() for index in points}
    is_marker_set = any(name.endswith(("asis", "psis", "sacrum", "medial_knee")) for name in landmarks)
    return not lacking_limbs(joints) and not (is_marker_set and joints["left_hip"][0] in on_skin)


def _by_geometry(names: tuple[str, ...], markers: np.ndarray, landmarks: Points) -> Points:
    """The needed bony landmarks that no marker's name gives, each with the marker whose position fits it."""
    if sum(name in LANDMARKS for name in landmarks) < MIN_KNOWN_LANDMARKS:
        return {}
    wanted = [name for needed in lacking_markers(landmarks).values() for name in needed]
    return label_markers(np.where(np.c_[are_computed(names)], np.nan, markers), landmarks, wanted) if wanted else {}


def _metres_per_unit(markers: np.ndarray, landmarks: Points) -> float:
    """Metres per unit of a marker file, inferred from the pelvis's width, as the joint regressions need metres."""
    widths = length(markers[:, landmarks["left_asis"][0]] - markers[:, landmarks["right_asis"][0]])
    width = float(np.median(widths[widths > 0])) if (widths > 0).any() else USUAL_PELVIS_WIDTH_M
    fitting = (unit for unit in METRES_PER_UNIT if PELVIS_WIDTHS_M[0] < width * unit < PELVIS_WIDTHS_M[1])
    return next(fitting, USUAL_PELVIS_WIDTH_M / width)


def _landmark_paths(names: tuple[str, ...], markers: np.ndarray, landmarks: Points) -> dict[str, np.ndarray]:
    """The marker paths of each landmark and cluster. Occluded markers are filled in from their neighbours."""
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
    """The slice of a marker trial from the first to the last frame with every limb, as people enter and leave view."""
    whole = np.flatnonzero(np.isfinite([joints[name][:, 0] for name in LIMB_JOINTS]).all(axis=0))
    frames = len(recording.points)
    if not len(whole):
        return slice(0, frames)
    start = int(whole[0]) if whole[0] > MAX_GAP_FRAMES else 0
    stop = int(whole[-1]) + 1 if frames - 1 - whole[-1] > MAX_GAP_FRAMES else frames
    if stop - start < frames:
        warn(f"The whole body is seen only in frames {start} to {stop - 1} of 0 to {frames - 1}. No others are used.")
    return slice(start, stop)
