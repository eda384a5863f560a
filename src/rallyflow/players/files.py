"""Read and write players' poses: our poses.npz, and the players of the event benchmark's replay fixtures.

A fixture lists whoever was detected in each frame: in no order, with a missing player left out, and at times with one
player twice. Reading it puts them into slots that keep their person.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError, suggest, warn
from rallyflow.files import read_arrays, read_json, read_text
from rallyflow.geometry.boxes import heights, overlap
from rallyflow.players.poses import FAR, MAX_PEOPLE, NEAR, NOBODY, SLOTS, PlayerPoses
from rallyflow.skeletons.keypoint_names import BLAZEPOSE33, COCO17
from rallyflow.video.limits import MAX_FRAMES, MAX_SIDE
from rallyflow.video.timeline import Timeline

FORMAT_VERSION = 1
"""The version of the format of poses.npz. An optional array does not raise it."""
POSE_SHAPES = {"keypoints": (len(COCO17), 3), "boxes": (4,), "world": (len(BLAZEPOSE33), 3)}
"""The arrays of poses.npz that have an entry for each frame and player, and the shape of that entry."""
KNOWN_ARRAYS = (*POSE_SHAPES, "time", "person", "first_frame", "version")
MAX_TIME_ERROR = 0.5
"""Frames by which a pose file's own times may differ from the video's before they are replaced, with a warning."""

SAME_PERSON_OVERLAP = 0.3
"""The intersection over union from which two boxes of imported poses, in one frame or the next, are one person."""
MAX_GAP = 5
"""Frames for which a person may be missing from imported poses before their tracklet ends."""
NEAR_FAR_RATIO = 1.4
"""The least ratio of the near player's height in the picture to the far player's, filmed from behind a baseline."""
LONE_NEAR_FEET = 0.55
"""The share of the frame's height below which a lone player's feet put them at the near end."""


def write_poses(poses: PlayerPoses, path: Path) -> None:
    arrays = {name: getattr(poses, name) for name in POSE_SHAPES}
    arrays = {name: array.astype(np.float32, copy=False) for name, array in arrays.items() if array is not None}
    if poses.time is not None:
        arrays["time"] = poses.time.astype(np.float64, copy=False)
    if poses.person is not None:
        arrays["person"] = poses.person.astype(np.int8, copy=False)
    with path.open("wb") as file:  # Given a name, numpy would add ".npz" to it.
        np.savez_compressed(file, version=FORMAT_VERSION, first_frame=poses.first_frame, **arrays)


def read_poses(path: Path, timeline: Timeline | None = None) -> PlayerPoses:
    """Read players' poses from a poses.npz, which needs only `keypoints` and `boxes`, or a replay fixture (.json).

    A fixture of a resized copy of the `timeline`'s video is scaled to that video's pixels, as its track is.
    """
    return _read_fixture(path, timeline) if path.suffix.lower() == ".json" else _read_npz(path)


def read_written_poses(path: Path, *, keypoints: bool = True) -> PlayerPoses:
    """The poses that `write_poses` wrote, without `world`, which is two thirds of them. Keypoints not read are NaN."""
    with np.load(path) as file:
        boxes, first_frame = file["boxes"], int(file["first_frame"])
        joints = file["keypoints"] if keypoints else np.broadcast_to(np.nan, (*boxes.shape[:2], len(COCO17), 3))
        return PlayerPoses(joints, boxes, first_frame, None, file.get("time"), file.get("person"))


def import_poses(path: Path, timeline: Timeline | None) -> PlayerPoses:
    """A user's poses, with the times of their clip's video where it has one."""
    poses = read_poses(path, timeline)
    if timeline is None:
        return poses
    rows = poses.frames - timeline.first_frame
    in_clip = (rows >= 0) & (rows < len(timeline))
    if not in_clip.any():
        warn(
            f"{path.name}: has none of the clip's frames, {timeline.frames[0]} to {timeline.frames[-1]}, so no hit "
            "will have a player. Set its 'first_frame' to the video's frame number of its first row."
        )
    video_time = timeline.time[rows[in_clip]]
    time = np.full(len(rows), np.nan)
    if poses.time is not None:
        error = np.nanmax(np.abs(poses.time[in_clip] - video_time), initial=0)
        if error <= MAX_TIME_ERROR / timeline.fps:
            time = poses.time.copy()
        else:
            warn(
                f"{path.name}: its 'time' is up to {error:.2f} s from that of the video's frames, which is used. "
                "Check that the poses are of this video, have a row for each frame, and have the right 'first_frame'."
            )
    time[in_clip] = video_time
    return replace(poses, time=time)


def has_poses(path: Path) -> bool:
    """Whether a track file is a replay fixture that lists a player, without parsing it."""
    if path.suffix.lower() != ".json":
        return False
    try:
        return re.search(r'"players_per_frame"\s*:\s*\[[\s\[\],nul]*\{', read_text(path)) is not None
    except InputError:  # Reading the ball's track from this file reports the error.
        return False


def _read_npz(path: Path) -> PlayerPoses:
    arrays = read_arrays(path)
    if _whole_number(path, arrays, "version") > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer rallyflow. Upgrade, or estimate the poses again.")
    for name in ("keypoints", "boxes"):
        if name not in arrays:
            raise InputError(
                f"{path}: has no array '{name}' (it has {', '.join(arrays) or 'none'}). "
                "Save it with numpy.savez(FILE, keypoints=..., boxes=...)."
            )
    leading = arrays["keypoints"].shape[:2]
    checked = {name: _pose_array(path, name, arrays[name], leading) for name in POSE_SHAPES if name in arrays}
    frames, players = leading
    if not 1 <= players <= len(SLOTS):
        raise InputError(f"{path}: has {players} players. Keep 1 to {len(SLOTS)}: near, far, then their partners.")
    first_frame = _whole_number(path, arrays, "first_frame")
    for name in arrays:
        if name not in KNOWN_ARRAYS:
            warn(f"{path.name}: the array '{name}' is not used. {suggest(name, KNOWN_ARRAYS)}")
    time = _times(path, arrays["time"], frames) if "time" in arrays else None
    person = _people(path, arrays["person"], leading) if "person" in arrays else None
    return PlayerPoses(checked["keypoints"], checked["boxes"], first_frame, checked.get("world"), time, person)


def _pose_array(path: Path, name: str, array: np.ndarray, leading: tuple[int, ...]) -> np.ndarray:
    """One array of a pose file (keypoints, boxes or 3D joints) as float32, once its shape and values are checked."""
    trailing = POSE_SHAPES[name]
    if array.shape != (*leading, *trailing):
        raise InputError(
            f"{path}: '{name}' has shape {array.shape}. Save it as (frames, players, {', '.join(map(str, trailing))}), "
            "with the same frames and players in every array."
        )
    if array.dtype.kind not in "fiu" or _overflows(array):
        raise InputError(f"{path}: '{name}' holds text or infinities. Save numbers, with NaN where a player is absent.")
    return array.astype(np.float32, copy=False)


def _overflows(array: np.ndarray) -> bool:
    """Whether a value is infinite, or would be when it is stored as float32."""
    extremes = [each.reduce(array, axis=None, initial=0) for each in (np.fmin, np.fmax)]  # No copy of the array.
    return bool(np.abs(extremes).max() > np.finfo(np.float32).max)


def _times(path: Path, array: np.ndarray, frames: int) -> np.ndarray | None:
    """(frames,) a pose file's times in seconds, or None with a warning: the poses are of use without them."""
    if array.shape == (frames,) and array.dtype.kind in "fiu":
        time = array.astype(np.float64)
        known = time[~np.isnan(time)]
        if np.isfinite(known).all() and (np.diff(known) > 0).all():
            return time
    warn(f"{path.name}: the array 'time' is not used, as it is not {frames} rising numbers. Give each frame's seconds.")
    return None


def _people(path: Path, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """(frames, players) who is in each slot of a pose file, or None with a warning: the poses are still of use."""
    if array.shape == shape and array.dtype.kind in "fiu" and np.isin(array, np.arange(NOBODY, MAX_PEOPLE)).all():
        return array.astype(np.int8)
    warn(
        f"{path.name}: the array 'person' is not used, so players are named by their ends. Give it the shape {shape} "
        f"and whole numbers from 0 to {MAX_PEOPLE - 1}, with {NOBODY} where a player is absent."
    )
    return None


def _whole_number(path: Path, arrays: dict[str, np.ndarray], name: str) -> int:
    """A whole number that a pose file stores under this name, checked; 0 if it has none."""
    value = arrays.get(name, np.array(0))
    if value.shape != () or value.dtype.kind not in "iu" or not 0 <= int(value) <= MAX_FRAMES:
        raise InputError(f"{path}: '{name}' is not one whole number from 0 to {MAX_FRAMES}. Mend it, or leave it out.")
    return int(value)


@dataclass(frozen=True)
class _FixtureDetection:
    frame: int
    box: np.ndarray
    keypoints: np.ndarray

    @property
    def feet_row(self) -> float:
        return float(self.box[3])


def _read_fixture(path: Path, timeline: Timeline | None) -> PlayerPoses:
    fixture = read_json(path)
    frames = fixture.get("players_per_frame") if isinstance(fixture, dict) else None
    if not isinstance(frames, list) or not frames:
        raise InputError(f"{path}: has no poses in 'players_per_frame'. Name a poses.npz file, or leave poses empty.")
    tracklets = _link_by_overlap([_read_fixture_frame(path, frame, listed) for frame, listed in enumerate(frames)])
    keypoints = np.full((len(frames), 2, len(COCO17), 3), np.nan, np.float32)
    boxes = np.full((len(frames), 2, 4), np.nan, np.float32)
    if tracklets:
        net_row = _dividing_row(tracklets, fixture.get("height"))
        for tracklet in sorted(tracklets, key=len):  # Where two claim a slot, the longer is written last.
            slot = FAR if np.median([detection.feet_row for detection in tracklet]) < net_row else NEAR
            for detection in tracklet:
                keypoints[detection.frame, slot] = detection.keypoints
                boxes[detection.frame, slot] = detection.box
    size = fixture.get("width", 0), fixture.get("height", 0)
    if timeline and all(isinstance(side, int | float) and 0 < side <= MAX_SIDE for side in size):
        scale = timeline.scale_from(*size)
        keypoints[..., :2] *= scale
        boxes *= scale
    return PlayerPoses(keypoints, boxes)


def _read_fixture_frame(path: Path, frame: int, listed: Any) -> list[_FixtureDetection]:
    """The distinct people in one frame of a replay fixture; of two boxes on one person, the more confident."""
    try:
        detections = [_read_fixture_entry(frame, entry) for entry in listed or [] if entry is not None]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}, players_per_frame[{frame}]: is not a list of players, each with a 'box' (left, top, right, "
            "bottom), 17 'kps_xy' and 17 'kps_conf'. Export it again in that form."
        ) from error
    distinct: list[_FixtureDetection] = []
    for detection in sorted(detections, key=lambda detection: -np.nansum(detection.keypoints[:, 2])):
        if all(overlap(detection.box, other.box) < SAME_PERSON_OVERLAP for other in distinct):
            distinct.append(detection)
    return distinct


def _read_fixture_entry(frame: int, entry: dict[str, Any]) -> _FixtureDetection:
    box = np.array(entry["box"], float).reshape(4)
    keypoints = np.full((len(COCO17), 3), np.nan)
    if entry.get("kps_xy") and entry.get("kps_conf"):
        keypoints[:, :2] = np.array(entry["kps_xy"], float).reshape(len(COCO17), 2)
        keypoints[:, 2] = np.array(entry["kps_conf"], float).reshape(len(COCO17))
        keypoints[(keypoints[:, :2] == 0).all(axis=1)] = np.nan, np.nan, 0  # YOLO puts unseen joints at the origin.
    if _overflows(box) or _overflows(keypoints) or not (box[2:] > box[:2]).all():
        raise ValueError("a value is infinite, or the box has no area")
    return _FixtureDetection(frame, box, keypoints)


def _link_by_overlap(frames: list[list[_FixtureDetection]]) -> list[list[_FixtureDetection]]:
    """Link a fixture's boxes into tracklets by overlap, so that a player at the net is judged by their whole path."""
    tracklets: list[list[_FixtureDetection]] = []
    active: list[list[_FixtureDetection]] = []
    for frame, detections in enumerate(frames):
        active = [tracklet for tracklet in active if frame - tracklet[-1].frame <= MAX_GAP]
        for detection in detections:
            unmatched = [tracklet for tracklet in active if tracklet[-1].frame < frame]
            overlaps = [float(overlap(tracklet[-1].box, detection.box)) for tracklet in unmatched]
            if max(overlaps, default=0) >= SAME_PERSON_OVERLAP:
                unmatched[int(np.argmax(overlaps))].append(detection)
            else:
                tracklets.append([detection])
                active.append(tracklets[-1])
    return tracklets


def _dividing_row(tracklets: list[list[_FixtureDetection]], frame_height: Any) -> float:
    """The image row between the far player's feet and the near one's; infinite if there is only one player."""
    detections = sorted((one for tracklet in tracklets for one in tracklet), key=lambda one: one.feet_row)
    rows = np.array([detection.feet_row for detection in detections])
    if len(detections) > 1:
        split = _otsu_split(rows)
        box_heights = heights(np.array([detection.box for detection in detections]))
        seen_together = len({detection.frame for detection in detections}) < len(detections)
        if seen_together or np.median(box_heights[split:]) > NEAR_FAR_RATIO * np.median(box_heights[:split]):
            return float(rows[split - 1] + rows[split]) / 2
    is_far = isinstance(frame_height, int | float) and float(np.median(rows)) / LONE_NEAR_FEET < frame_height
    return np.inf if is_far else -np.inf


def _otsu_split(values: np.ndarray) -> int:
    """How many of the sorted values fall in the lower of the two groups whose between-group variance is greatest."""
    lower_counts = np.arange(1, len(values))
    upper_counts = len(values) - lower_counts
    lower_sums = np.cumsum(values - values.mean())[:-1]
    return int(lower_counts[np.argmax(lower_sums**2 / (lower_counts * upper_counts))])
