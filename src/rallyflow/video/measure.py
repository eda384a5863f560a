"""Measure a video's timeline, in one pass over small pictures."""

import cv2
import numpy as np

from rallyflow.errors import InputError
from rallyflow.progress import progress
from rallyflow.video.camera_motion import camera_motion, find_corners
from rallyflow.video.cuts import DETAIL_AREA, Change, ShotDetector
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline


def measure_timeline(video: Video, threads: int = 1) -> Timeline:
    """The times, copies, cuts and camera motion of the video's span."""
    cv2.setNumThreads(threads)
    shrink = np.sqrt(DETAIL_AREA / (video.width * video.height))
    size = max(round(video.width * shrink), 2), max(round(video.height * shrink), 2)
    enlarge = np.diag([video.width / size[0], video.height / size[1], 1])
    detector, previous, to_first = ShotDetector(), None, np.eye(3)
    first_frame, changes, motions = 0, [], []
    times: list[float] = []
    for frame in progress(video.frames(threads), video.path.name, video.expected_frames):
        image = frame.rgb(size)
        change = detector.update(image)
        if change is not Change.REPEAT:
            grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            if previous is None or change is Change.CUT:
                to_first = np.eye(3)
            else:
                to_first = to_first @ camera_motion(grey, previous, find_corners(grey))
            previous = grey
        first_frame = frame.index - len(times)
        times.append(frame.time)
        changes.append(change)
        motions.append(to_first)
    if not times:
        raise InputError(f"{video.path}: has no frame in the span from {video.start:g} s. Mend start and end.")
    return Timeline(
        time=np.array(times),
        is_copy=np.array([change is Change.REPEAT for change in changes]),
        is_cut=np.array([change is Change.CUT for change in changes]),
        camera_motion=enlarge @ np.array(motions) @ np.linalg.inv(enlarge),
        fps=video.fps,
        width=video.width,
        height=video.height,
        first_frame=first_frame,
    )
