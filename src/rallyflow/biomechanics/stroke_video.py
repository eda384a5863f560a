"""A stroke's 3D skeleton drawn over its video, close up and slowly, so that the arm can be checked."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from rallyflow.motion.stroke import Stroke
from rallyflow.physics.charts import BLUE, ORANGE
from rallyflow.skeletons.joints import bones
from rallyflow.video.reader import Video
from rallyflow.video.writer import write_video

SIDE_PX = 540
MARGIN = 1.7
"""The side of a stroke video's square crop, as a multiple of the player's height, with room for the racket."""
SLOWER = 4
"""How many times slower than life the video of a stroke plays."""
PAUSE_S = 1.0
"""Seconds for which the slow-motion video of a stroke pauses at the racket's contact with the ball."""
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
COLOURS = {"left": tuple(bytes.fromhex(BLUE[1:])), "right": tuple(bytes.fromhex(ORANGE[1:]))}
"""The RGB colours of the left and right bones in a stroke's video, as in the charts."""


def draw_stroke(stroke: Stroke, video: Video, path: Path) -> None:
    cv2.setNumThreads(1)
    write_video(path, _pictures(stroke, video), stroke.frames.fps / SLOWER)


def _pictures(stroke: Stroke, video: Video) -> Iterator[tuple[float, np.ndarray]]:
    """The stroke video's RGB images, each with its time in seconds.

    The crop holds still, with the whole stroke in it.
    """
    joints, shot = stroke.motion.joints, stroke.shot
    low, high = np.nanmin(stroke.pixels, axis=(0, 1)), np.nanmax(stroke.pixels, axis=(0, 1))
    scale = SIDE_PX / max(MARGIN * (high - low)[1], 1.1 * (high - low)[0])
    shift = SIDE_PX / 2 - scale * (low + high) / 2
    for frame, pixels in zip(video.over(stroke.frames).frames(), stroke.pixels, strict=False):
        image = cv2.warpAffine(frame.rgb(), np.c_[scale * np.eye(2), shift], (SIDE_PX, SIDE_PX))
        places = dict(zip(joints, np.nan_to_num(scale * pixels + shift).round().astype(int).tolist(), strict=True))
        for parent, child in bones(joints):
            cv2.line(image, places[parent], places[child], COLOURS.get(child.partition("_")[0], WHITE), 2, cv2.LINE_AA)
        caption = f"{frame.time:.2f} s" + "  contact" * (frame.index == shot.frame)
        for offset, ink in ((1, BLACK), (0, WHITE)):
            cv2.putText(image, caption, (10 + offset, 26 + offset), cv2.FONT_HERSHEY_SIMPLEX, 0.7, ink, 1, cv2.LINE_AA)
        yield SLOWER * (frame.time - stroke.frames.time[0]) + PAUSE_S * (frame.index > shot.frame), image
