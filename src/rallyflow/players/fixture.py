"""The poses of a replay fixture, put into slots that keep their person.

A fixture lists whoever was seen in each frame: in no order, with a missing player left out, and at times with one
player twice.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.geometry.boxes import heights, overlap
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoints import COCO17

SAME_PERSON_OVERLAP = 0.3
"""Boxes in one frame, or in neighbouring ones, that overlap this much show one person."""
LINK_FRAMES = 5
"""A person may go unlisted for this many frames and still be followed."""
END_HEIGHT_RATIO = 1.4
"""From behind a baseline, the near player is at least this many times as tall as the far one."""
LONE_NEAR_FEET = 0.55
"""With only one person to go by, feet lower than this share of the frame's height are at the near end."""


@dataclass(frozen=True)
class _Sighting:
    frame: int
    box: np.ndarray
    keypoints: np.ndarray


def read_fixture_poses(path: Path) -> PlayerPoses:
    fixture = read_json(path)
    frames = fixture.get("players_per_frame") if isinstance(fixture, dict) else None
    if not isinstance(frames, list) or not frames:
        raise InputError(f"{path}: has no poses in 'players_per_frame'. Name a poses.npz file, or leave poses empty.")
    runs = _link([_read_frame(path, frame, listed) for frame, listed in enumerate(frames)])
    keypoints = np.full((len(frames), 2, len(COCO17), 3), np.nan, np.float32)
    boxes = np.full((len(frames), 2, 4), np.nan, np.float32)
    if runs:
        divide = _dividing_row(runs, fixture.get("height"))
        for run in sorted(runs, key=len):  # Where two runs claim a slot, the longer is written last.
            slot = int(np.median([seen.box[3] for seen in run]) < divide)
            for seen in run:
                keypoints[seen.frame, slot], boxes[seen.frame, slot] = seen.keypoints, seen.box
    return PlayerPoses(keypoints, boxes)


def _read_frame(path: Path, frame: int, listed: Any) -> list[_Sighting]:
    """The distinct people in a frame; of two copies, the more confident."""
    try:
        sightings = [_read_sighting(frame, entry) for entry in listed or [] if entry is not None]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}, players_per_frame[{frame}]: is not a list of players, each with a 'box' (left, top, right, "
            "bottom), 17 'kps_xy' and 17 'kps_conf'. Export it again in that form."
        ) from error
    distinct: list[_Sighting] = []
    for seen in sorted(sightings, key=lambda seen: -np.nansum(seen.keypoints[:, 2])):
        if all(overlap(seen.box, other.box) < SAME_PERSON_OVERLAP for other in distinct):
            distinct.append(seen)
    return distinct


def _read_sighting(frame: int, entry: dict[str, Any]) -> _Sighting:
    box = np.array(entry["box"], float).reshape(4)
    if not (np.isfinite(box).all() and (box[2:] > box[:2]).all()):
        raise ValueError("the box has no area")
    keypoints = np.full((len(COCO17), 3), np.nan)
    if entry.get("kps_xy") and entry.get("kps_conf"):
        keypoints[:, :2] = np.array(entry["kps_xy"], float).reshape(len(COCO17), 2)
        keypoints[:, 2] = np.array(entry["kps_conf"], float).reshape(len(COCO17))
        keypoints[(keypoints[:, :2] == 0).all(axis=1)] = np.nan, np.nan, 0  # YOLO parks unseen joints at the origin.
    return _Sighting(frame, box, keypoints)


def _link(frames: list[list[_Sighting]]) -> list[list[_Sighting]]:
    """Runs of sightings of one person, so that a player who comes to the net is judged by the whole run."""
    runs: list[list[_Sighting]] = []
    recent: list[list[_Sighting]] = []
    for frame, sightings in enumerate(frames):
        recent = [run for run in recent if frame - run[-1].frame <= LINK_FRAMES]
        for seen in sightings:
            overlaps = [float(overlap(run[-1].box, seen.box)) if run[-1].frame < frame else 0 for run in recent]
            if max(overlaps, default=0) >= SAME_PERSON_OVERLAP:
                recent[int(np.argmax(overlaps))].append(seen)
            else:
                runs.append([seen])
                recent.append(runs[-1])
    return runs


def _dividing_row(runs: list[list[_Sighting]], frame_height: Any) -> float:
    """The image row that parts the near player's feet from the far one's, by Otsu's criterion."""
    boxes = np.array([seen.box for run in runs for seen in run])
    boxes = boxes[np.argsort(boxes[:, 3])]
    rows = boxes[:, 3]
    if len(rows) > 1:
        above = np.arange(1, len(rows))
        split = 1 + int(np.argmax(np.cumsum(rows - rows.mean())[:-1] ** 2 / (above * above[::-1])))
        together = len({seen.frame for run in runs for seen in run}) < len(rows)
        if together or np.median(heights(boxes[split:])) > END_HEIGHT_RATIO * np.median(heights(boxes[:split])):
            return float(rows[split - 1] + rows[split]) / 2
    lone_far = isinstance(frame_height, int | float) and np.median(rows) < LONE_NEAR_FEET * frame_height
    return np.inf if lone_far else -np.inf
