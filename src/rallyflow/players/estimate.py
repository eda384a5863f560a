"""From a video to its players' poses, in two passes: find out who the players are, then follow them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from rallyflow.errors import warn
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.body import Body, Crop, Reader
from rallyflow.players.follow import follow_players
from rallyflow.players.poses import SLOTS, PlayerPoses
from rallyflow.players.scenes import Scene, cast_scenes
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.sides import mend_sides
from rallyflow.players.survey import survey_people
from rallyflow.skeletons.keypoints import COCO17, JOINTS
from rallyflow.video.reader import Frame, Video
from rallyflow.video.timeline import Timeline


def estimate_poses(
    video: Video, timeline: Timeline, weights: Path, settings: PlayerSettings, threads: int = 1
) -> PlayerPoses:
    """One row for each frame of the video's span. `weights` is the folder that holds the pose model."""
    model = BlazePose(weights)
    cv2.setNumThreads(threads)
    with ThreadPoolExecutor(threads) as pool:

        def read(image: np.ndarray, crops: list[Crop]) -> list[Body]:
            return list(pool.map(partial(model.read, image), crops))

        span = timeline.between(video.start, video.end)
        scenes = cast_scenes(survey_people(_with_progress(video, threads, "Finding the players"), span, read), video)
        poses = _pose_scenes(_with_progress(video, threads, "Following the players"), scenes, read)
    mend_sides(poses, video.fps)
    for name, share in zip(SLOTS, poses.coverage, strict=False):
        if share < settings.min_coverage:
            warn(
                f"The {name} player was posed in only {share:.0%} of the frames, so their hits may be missed. That is "
                "normal where the clip has breaks or a player is out of view. Otherwise, film closer or brighter."
            )
    return poses


def _pose_scenes(frames: Iterable[Frame], scenes: list[Scene], read: Reader) -> PlayerPoses:
    shape = sum(len(scene.shot) for scene in scenes), 4 if any(len(scene.cast) > 2 for scene in scenes) else 2
    tails = (len(COCO17), 3), (4,), (JOINTS, 3)
    keypoints, boxes, world = (np.full(shape + tail, np.nan, np.float32) for tail in tails)
    for row, bodies in enumerate(follow_players(frames, scenes, read)):
        for slot, body in bodies.items():
            keypoints[row, slot], boxes[row, slot], world[row, slot] = body.keypoints, body.box, body.world
    return PlayerPoses(keypoints, boxes, scenes[0].shot.first_frame if scenes else 0, world)


def _with_progress(video: Video, threads: int, task: str) -> Iterator[Frame]:
    yield from tqdm(video.frames(threads), task, video.expected_frames, unit="frame", mininterval=2)
