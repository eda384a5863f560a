"""From a video to its players' poses, in two passes: detect people and select the players, then track them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import InputError, warn
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.detector import detect_people
from rallyflow.players.identity import identify_players
from rallyflow.players.landmarks import Landmarks
from rallyflow.players.poses import NOBODY, SECOND_NEAR, SLOTS, PlayerPoses, correct_flips
from rallyflow.players.selection import Selection, select_players
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.tracker import track_players
from rallyflow.progress import progress
from rallyflow.skeletons.keypoint_names import BLAZEPOSE33, COCO17
from rallyflow.video.reader import Frame, Video
from rallyflow.video.timeline import Timeline

FIRST_PASS_SHARE = 0.3
"""About the share of the time that detecting people takes, for the progress display."""
SINGLES_SLOTS = 2
"""Slots in a clip that is not doubles, also where only one player is found."""


def estimate_poses(
    video: Video,
    timeline: Timeline,
    weights: Path,
    settings: PlayerSettings,
    threads: int = 1,
    cameras: CourtCameras | None = None,
) -> PlayerPoses:
    """The poses in each frame of the video's span, which `timeline` must cover.

    `weights` is the folder that holds the pose model. In frames that `cameras` has no court for, who plays is a guess.
    """
    timeline = timeline.between(video.start, video.end)
    if not len(timeline):
        raise _not_covered(video)
    cv2.setNumThreads(threads)
    with ThreadPoolExecutor(threads) as pool:
        model = BlazePose(weights, pool)
        frames = _frames(video, timeline, threads, "Finding the players", share=(0, FIRST_PASS_SHARE))
        selections = select_players(detect_people(frames, timeline, model, cameras), timeline)

        is_doubles = any(slot >= SECOND_NEAR for selection in selections for slot in selection.players)
        frames = _frames(video, timeline, threads, "Tracking the players", share=(FIRST_PASS_SHARE, 1))
        tracked = track_players(frames, timeline, selections, model)
        poses = _collect(tracked, timeline, len(SLOTS) if is_doubles else SINGLES_SLOTS)
    correct_flips(poses, timeline.fps)
    _warn_of_low_coverage(poses, settings.min_coverage)
    return replace(poses, person=_people(poses, selections))


def _frames(video: Video, timeline: Timeline, threads: int, task: str, share: tuple[float, float]) -> Iterator[Frame]:
    """The frames of the video's span, with progress. They are checked to be just those of the timeline."""
    frames = progress(video.frames(threads), task, len(timeline), share=share)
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


def _collect(tracked: Iterable[dict[int, Landmarks]], timeline: Timeline, slots: int) -> PlayerPoses:
    """Each frame's landmarks by slot, as arrays."""
    keypoints = np.full((len(timeline), slots, len(COCO17), 3), np.nan, np.float32)
    boxes = np.full((len(timeline), slots, 4), np.nan, np.float32)
    world = np.full((len(timeline), slots, len(BLAZEPOSE33), 3), np.nan, np.float32)
    for row, posed in enumerate(tracked):
        for slot, landmarks in posed.items():
            keypoints[row, slot] = landmarks.keypoints
            boxes[row, slot] = landmarks.box
            world[row, slot] = landmarks.world
    return PlayerPoses(keypoints, boxes, timeline.first_frame, world, timeline.time)


def _people(poses: PlayerPoses, selections: list[Selection]) -> np.ndarray:
    """(frames, slots) as `PlayerPoses.person`."""
    person = np.full(poses.boxes.shape[:2], NOBODY, np.int8)
    for selection, identities in zip(selections, identify_players(selections, poses.boxes.shape[1]), strict=True):
        for slot, number in identities.items():
            person[np.asarray(selection.frames) - poses.first_frame, slot] = number
    person[np.isnan(poses.boxes[..., 0])] = NOBODY
    return person


def _warn_of_low_coverage(poses: PlayerPoses, min_coverage: float) -> None:
    for name, share in zip(SLOTS, poses.coverage, strict=False):
        if share < min_coverage:
            warn(
                f"The {name} player was posed in only {share:.0%} of the frames, so their hits may be missed. That is "
                "normal where the clip has breaks or a player is out of view. Otherwise, film closer or brighter."
            )
