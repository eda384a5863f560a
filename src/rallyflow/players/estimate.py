"""From a video to its players' poses, in two passes: find out who the players are, then follow them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from rallyflow.errors import warn
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.body import JOINTS, Body, Crop
from rallyflow.players.cast import cast_players
from rallyflow.players.follow import follow_players
from rallyflow.players.people import link_people
from rallyflow.players.poses import COCO17, SLOTS, PlayerPoses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.survey import Reader, Shot, survey_people
from rallyflow.video.reader import Frame, Video


def estimate_poses(video: Video, weights: Path, settings: PlayerSettings, threads: int = 1) -> PlayerPoses:
    """One row for each frame of the video's span. `weights` is the folder that holds the pose model."""
    model = BlazePose(weights)
    cv2.setNumThreads(threads)
    with ThreadPoolExecutor(threads) as pool:

        def read(image: np.ndarray, crops: list[Crop]) -> list[Body]:
            return list(pool.map(partial(model.read, image), crops))

        shots = survey_people(_with_progress(video, threads, "Finding the players"), read)
        poses = pose_players(_with_progress(video, threads, "Following the players"), shots, video, read)
    for name, share in zip(SLOTS, poses.coverage, strict=False):
        if share < settings.min_coverage:
            warn(
                f"The {name} player was posed in only {share:.0%} of the frames, so their hits may be missed. That is "
                "normal where the clip has breaks or one player. Otherwise, film with both ends of the court in view."
            )
    return poses


def pose_players(frames: Iterable[Frame], shots: list[Shot], video: Video, read: Reader) -> PlayerPoses:
    size = video.width, video.height
    casts = [cast_players(link_people(shot.sightings), len(shot.repeats) / video.fps, size) for shot in shots]
    shape = sum(len(shot.repeats) for shot in shots), 4 if any(len(cast) > 2 for cast in casts) else 2
    keypoints, boxes, world = (
        np.full(shape + tail, np.nan, np.float32) for tail in ((len(COCO17), 3), (4,), (JOINTS, 3))
    )
    frames, row = iter(frames), 0
    for shot, cast in zip(shots, casts, strict=True):
        for bodies in follow_players(zip(islice(frames, len(shot.repeats)), shot.repeats, strict=True), cast, read):
            for slot, body in bodies.items():
                keypoints[row, slot], boxes[row, slot], world[row, slot] = body.keypoints, body.box, body.world
            row += 1
    return PlayerPoses(keypoints, boxes, shots[0].first_frame if shots else 0, world)


def _with_progress(video: Video, threads: int, task: str) -> Iterator[Frame]:
    yield from tqdm(video.frames(threads), task, video.expected_frames, unit="frame", disable=None)
