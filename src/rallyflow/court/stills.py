"""Single pictures from a file: a photograph, or some frames of a video."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import filetype
import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_bytes
from rallyflow.video.reader import open_video

PHOTOGRAPHS = ("image/jpeg", "image/png", "image/webp", "image/bmp", "image/tiff")
"""The media types of the files that are read as a photograph, and not as a video."""
FIRST_PAUSE_S = 0.5
"""Seconds between the frames that are searched for a court, at a video's start."""
PAUSE_SHARE = 0.1
"""The pause between frames searched for a court, as a share of the time so far: an hour takes 100 searches."""


def pictures_in_file(path: Path) -> Iterator[np.ndarray]:
    """Upright RGB pictures: a photograph, or a video's first frame and then ever fewer of the later ones."""
    if path.is_file() and filetype.guess_mime(path) in PHOTOGRAPHS:
        image = cv2.imdecode(np.frombuffer(read_bytes(path), np.uint8), cv2.IMREAD_COLOR_RGB)
        if image is None:
            raise InputError(f"{path}: is a damaged picture. Copy or export it again.")
        yield image
        return
    due = 0.0
    for frame in open_video(path).frames():
        if frame.time >= due:
            due = frame.time + max(FIRST_PAUSE_S, PAUSE_SHARE * frame.time)
            yield frame.rgb()
