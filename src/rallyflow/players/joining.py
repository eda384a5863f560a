"""Store the players' clothes colours for one piece of a clip, and join the poses of a clip's pieces."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from rallyflow.files import read_json, write_json
from rallyflow.players.identity import LineUp, check_coverage, judge_doubles, name_people
from rallyflow.players.poses import SINGLES_SLOTS, SLOTS, PlayerPoses
from rallyflow.video.timeline import Timeline

ARRAYS = ("keypoints", "boxes", "world")


def write_line_ups(line_ups: Iterable[LineUp], path: Path) -> None:
    stored = [
        {
            "frames": [each.frames.start, each.frames.stop],
            "looks": {str(slot): looks.tolist() for slot, looks in each.looks.items()},
            "partners_score": each.partners_score,
        }
        for each in line_ups
    ]
    write_json(path, stored)


def read_line_ups(path: Path) -> list[LineUp]:
    return [
        LineUp(
            range(*each["frames"]),
            {int(slot): np.array(looks) for slot, looks in each["looks"].items()},
            each["partners_score"],
        )
        for each in read_json(path)
    ]


def join_poses(
    pieces: Iterable[PlayerPoses], line_ups_by_piece: Iterable[list[LineUp]], timeline: Timeline, min_coverage: float
) -> PlayerPoses:
    """Join the poses of a clip's pieces. Whether it is doubles, and who is who, is judged on all of them together."""
    line_ups = list(chain.from_iterable(line_ups_by_piece))
    slots = len(SLOTS) if judge_doubles(line_ups) else SINGLES_SLOTS
    poses = PlayerPoses.absent(timeline.time, slots, timeline.first_frame)
    for piece in pieces:
        rows = np.flatnonzero(np.isfinite(piece.boxes).any(axis=(1, 2)))
        for name in ARRAYS:
            getattr(poses, name)[piece.frames[rows] - poses.first_frame] = getattr(piece, name)[rows, :slots]
    line_ups = [replace(one, looks={slot: one.looks[slot] for slot in one.looks if slot < slots}) for one in line_ups]
    check_coverage(poses, line_ups, min_coverage)
    return name_people(poses, line_ups)
