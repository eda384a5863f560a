"""From a video to its players' poses, in one pass over its play. Each window of play is worked out on its own."""

import math
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.identity import LineUp
from rallyflow.players.interpolation import fill_slot
from rallyflow.players.joining import join_poses
from rallyflow.players.poses import SLOTS, PlayerPoses
from rallyflow.players.schedule import Need, Schedule
from rallyflow.players.selection import line_ups, select_players
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.tracker import follow_people
from rallyflow.progress import progress
from rallyflow.video.pieces import Piece
from rallyflow.video.play import Play
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

MAX_WINDOW_S = 20.0
"""The most seconds of play whose players are selected at once. The cost grows with the square of this."""


def estimate_poses(
    video: Video,
    timeline: Timeline,
    weights: Path,
    settings: PlayerSettings,
    threads: int = 1,
    cameras: CourtCameras | None = None,
    need: Need | None = None,
    pieces: Iterable[Piece] = (Piece(0, 1),),
) -> PlayerPoses:
    """The players' poses in each frame of a video's span: `pose_piece` on each piece in turn, then `join_poses`."""
    timeline = timeline.between(video.start, video.end)
    posed = [pose_piece(video, timeline, piece, weights, threads, cameras, need) for piece in pieces]
    return join_poses((each[0] for each in posed), (each[1] for each in posed), timeline, settings.min_coverage)


def pose_piece(
    video: Video,
    timeline: Timeline,
    piece: Piece,
    weights: Path,
    threads: int,
    cameras: CourtCameras | None,
    need: Need | None,
) -> tuple[PlayerPoses, list[LineUp]]:
    """The players' poses in the windows of play that begin in one piece of a clip, and their clothes' colours.

    `weights` is the folder that holds the pose model. With no `need`, everybody is posed in every frame. No result
    depends on where the pieces end.
    """
    cv2.setNumThreads(threads)
    own, offset = piece.rows(timeline).frames, timeline.first_frame
    windows = [
        each
        for each in _windows(timeline, cameras, need.play if need else None)
        if own[0] <= each.first_frame <= own[-1]
    ]
    schedules = [Schedule.of(each, need) for each in windows]
    rows = [row for each in schedules for row in each.timeline.frames[each.rows] - offset]
    frames = progress(video.read(timeline, rows, threads), "Posing the players", len(rows))
    first, last = (windows[0].first_frame, windows[-1].frames[-1]) if windows else own[[0, 0]]
    poses = PlayerPoses.absent(timeline.time[first - offset : last - offset + 1], len(SLOTS), int(first))
    if not windows:
        return poses, []
    model, all_line_ups = BlazePose(weights), []
    for schedule in schedules:
        court = cameras if cameras and _has_court(schedule.timeline, cameras) else None
        sightings = follow_people(islice(frames, len(schedule.rows)), schedule, court, model)
        selection = select_players(sightings, schedule, has_court=court is not None)
        for slot, path in selection.players.items():
            fill_slot(poses.rows(schedule.timeline.frames), slot, path, schedule.longest_pause)
        all_line_ups += line_ups(selection, schedule)
    return poses, all_line_ups


def _windows(timeline: Timeline, cameras: CourtCameras | None, play: Play | None) -> list[Timeline]:
    """The windows in which players are posed: the stretches of play, split at cuts and to at most `MAX_WINDOW_S`.

    Where a clip shows a court, its segments that show none are close-ups, and are left out.
    """
    shown = timeline.segments()
    if cameras and _has_court(timeline, cameras):
        shown = [each for each in shown if len(cameras.seen_among(each))]
    is_shown = np.zeros(len(timeline), bool)
    for segment in shown:
        is_shown[segment.start - timeline.first_frame : segment.stop - timeline.first_frame] = True
    windows = []
    for segment in (each for part in (play.parts_of(timeline) if play else [timeline]) for each in part.segments()):
        first, count = segment.start - timeline.first_frame, math.ceil(len(segment) / timeline.fps / MAX_WINDOW_S)
        if is_shown[first]:
            edges = first + np.linspace(0, len(segment), count + 1).round().astype(int)
            windows += [timeline.rows(slice(*ends)) for ends in pairwise(edges.tolist())]
    return windows


def _has_court(timeline: Timeline, cameras: CourtCameras) -> bool:
    return len(cameras.seen_among(range(timeline.first_frame, timeline.first_frame + len(timeline)))) > 0
