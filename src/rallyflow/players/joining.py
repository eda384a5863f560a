"""Store the poses of a long clip's pieces, and join them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.files import read_json, write_json
from rallyflow.players.files import read_poses, write_poses
from rallyflow.players.identity import LineUp, judge_doubles
from rallyflow.players.poses import SINGLES_SLOTS, SLOTS, PlayerPoses
from rallyflow.video.timeline import Timeline

OVERLAP_S = 2.0
"""Of each neighbour, that a piece is also posed over. People are found by their movement, which takes a second."""
ARRAYS = ("keypoints", "boxes", "world")


def write_piece(
    poses: PlayerPoses, line_ups: Sequence[LineUp], own: Timeline, poses_path: Path, line_ups_path: Path
) -> None:
    """Write what lies in a piece's `own` frames."""
    first, stop = own.first_frame, own.first_frame + len(own)
    rows = slice(first - poses.first_frame, stop - poses.first_frame)
    keypoints, boxes, world = (getattr(poses, name)[rows] for name in ARRAYS)
    write_poses(PlayerPoses(keypoints, boxes, first, world), poses_path)
    stored = [
        {
            "frames": [max(each.frames.start, first), min(each.frames.stop, stop)],
            "looks": {str(slot): looks.tolist() for slot, looks in each.looks.items()},
            "partners_score": each.partners_score,
        }
        for each in line_ups
        if each.frames.start < stop and each.frames.stop > first
    ]
    write_json(line_ups_path, {"line_ups": stored})


def join_pieces(
    poses_paths: Sequence[Path], line_ups_paths: Sequence[Path], timeline: Timeline
) -> tuple[PlayerPoses, list[LineUp]]:
    """The poses of the whole timeline, and its line-ups. Whether it is doubles is judged anew, on all of them."""
    line_ups = [
        LineUp(
            range(*each["frames"]),
            {int(slot): np.array(looks) for slot, looks in each["looks"].items()},
            each["partners_score"],
        )
        for path in line_ups_paths
        for each in read_json(path)["line_ups"]
    ]
    slots = len(SLOTS) if judge_doubles(line_ups) else SINGLES_SLOTS
    poses = PlayerPoses.absent(timeline.time, slots, timeline.first_frame)
    for piece in map(read_poses, poses_paths):
        shared = min(slots, piece.boxes.shape[1])
        for name in ARRAYS:
            getattr(poses, name)[piece.frames - poses.first_frame, :shared] = getattr(piece, name)[:, :shared]
    kept = [replace(each, looks={slot: each.looks[slot] for slot in each.looks if slot < slots}) for each in line_ups]
    return poses, kept
