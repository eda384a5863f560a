"""From a video to its players' poses, in two passes: detect people and select the players, then track them."""

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, compress
from pathlib import Path

import cv2
import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.detector import detect_people
from rallyflow.players.identity import LineUp
from rallyflow.players.joining import cut_to, join_poses
from rallyflow.players.landmarks import Landmarks
from rallyflow.players.poses import SECOND_NEAR, SINGLES_SLOTS, SLOTS, PlayerPoses, correct_flips
from rallyflow.players.schedule import Schedule, interpolate
from rallyflow.players.selection import select_players
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.tracker import track_players
from rallyflow.progress import progress
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import Frame, Video
from rallyflow.video.timeline import Timeline

OVERLAP_S = 2.0
"""Seconds by which a piece overlaps each neighbour. People are found by their movement, which takes a second."""
FIRST_PASS_SHARE = 0.3
"""About the share of the time that detecting people takes, for the progress display."""


def estimate_poses(
    video: Video,
    timeline: Timeline,
    weights: Path,
    settings: PlayerSettings,
    threads: int = 1,
    cameras: CourtCameras | None = None,
    ball: np.ndarray | None = None,
    pieces: Iterable[Piece] = (Piece(0, 1),),
) -> PlayerPoses:
    """The poses in each frame of the video's span: `pose_piece` on each piece in turn, and then `join_poses`."""
    timeline = timeline.between(video.start, video.end)
    posed = [pose_piece(video, timeline, piece, weights, threads, cameras, ball) for piece in pieces]
    return join_poses((each[0] for each in posed), (each[1] for each in posed), timeline, settings.min_coverage)


def pose_piece(
    video: Video,
    timeline: Timeline,
    piece: Piece,
    weights: Path,
    threads: int,
    cameras: CourtCameras | None,
    ball: np.ndarray | None,
) -> tuple[PlayerPoses, list[LineUp]]:
    """The poses by slot in one piece of the timeline, and what it takes to tell the people in them apart.

    `weights` is the folder that holds the pose model. In frames that `cameras` has no court for, who plays is a guess.
    `ball` is as in `Schedule`, for all the timeline's frames.
    """
    read = piece.rows(timeline, OVERLAP_S)
    schedule = Schedule(read, None if ball is None else ball[read.frames - timeline.first_frame])
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # The clip is judged when it is joined.
        return cut_to(*_pose_players(video.over(read), schedule, weights, threads, cameras), piece.rows(timeline))


def _pose_players(
    video: Video, schedule: Schedule, weights: Path, threads: int, cameras: CourtCameras | None
) -> tuple[PlayerPoses, list[LineUp]]:
    cv2.setNumThreads(threads)
    timeline, parts = schedule.timeline, schedule.stretches()

    def read(task: str, share: tuple[float, float]) -> Iterator[Frame]:
        return progress(_frames_of(parts, video, timeline, threads), task, sum(map(len, parts)), share=share)

    with ThreadPoolExecutor(threads) as pool:
        model = BlazePose(weights, pool)
        frames = read("Finding the players", (0, FIRST_PASS_SHARE))
        detections = [each for part in parts for each in detect_people(frames, part, model, cameras)]
        selections = select_players(detections, *parts)

        is_doubles = any(slot >= SECOND_NEAR for selection in selections for slot in selection.players)
        poses = PlayerPoses.absent(timeline.time, len(SLOTS) if is_doubles else SINGLES_SLOTS, timeline.first_frame)
        tracked = track_players(read("Tracking the players", (FIRST_PASS_SHARE, 1)), schedule, selections, model)
        is_tried = _collect(tracked, chain.from_iterable(selection.frames for selection in selections), poses)
    correct_flips(poses, timeline.fps, is_tried)
    interpolate(poses, is_tried)
    return poses, [selection.line_up for selection in selections]


def _frames_of(parts: list[Timeline], video: Video, timeline: Timeline, threads: int) -> Iterator[Frame]:
    """The frames of these parts of the span's timeline. What lies between is not decoded, if the file can be sought."""
    if len(parts) > 1 and video.facts["is_seekable"]:
        return chain.from_iterable(_frames(video.over(part), part, threads) for part in parts)
    is_wanted = np.isin(timeline.frames, np.concatenate([part.frames for part in parts]))
    return compress(_frames(video, timeline, threads), is_wanted)


def _frames(video: Video, timeline: Timeline, threads: int) -> Iterator[Frame]:
    """The frames of the video's span. They are checked to be just those of the timeline."""
    frames = video.frames(threads)
    for row, index in enumerate(timeline.frames):
        frame = next(frames, None)
        if frame is None or frame.index != index:
            raise _not_covered(video)
        if row == len(timeline) - 1 and next(frames, None) is not None:
            raise _not_covered(video)
        yield frame


def _not_covered(video: Video) -> InputError:
    return InputError(
        f"{video.path}: its frames from {video.start:g} s are not those of the timeline. "
        "Measure the timeline of this video again, over at least this span."
    )


def _collect(tracked: Iterable[dict[int, Landmarks | None]], frames: Iterable[int], poses: PlayerPoses) -> np.ndarray:
    """Put these frames' landmarks into the poses. Returns (frames, slots): false where a row is to be interpolated."""
    assert poses.world is not None
    is_tried = np.ones(poses.boxes.shape[:2], bool)
    for frame, posed in zip(frames, tracked, strict=True):
        row = frame - poses.first_frame
        is_tried[row] = [slot in posed for slot in range(poses.boxes.shape[1])]
        for slot, landmarks in posed.items():
            if landmarks:
                poses.keypoints[row, slot] = landmarks.keypoints
                poses.boxes[row, slot] = landmarks.box
                poses.world[row, slot] = landmarks.world
    return is_tried
