"""Pictures from photographs and videos with their people labelled by DETR, cached in a folder."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import filetype
import numpy as np

from rallyflow.court.stills import PHOTOGRAPHS, pictures_in_file
from rallyflow.training.people.teacher import label_people
from rallyflow.video.reader import open_video

MAX_FRAMES = 20
"""The most frames of one video that train the person detector. Another scene teaches more than another frame."""
MIN_PAUSE_S = 0.4
"""The least seconds between two frames of a video that are taken to train the person detector."""
MAX_AREA = 1920 * 1080
"""The largest area in pixels of a picture that is stored to train the person detector."""


@dataclass(frozen=True)
class Picture:
    image: np.ndarray
    """(height, width, 3) a picture that trains the person detector, as RGB bytes."""
    people: np.ndarray
    """(people, 5) each person's box as left, top, right and bottom, and DETR's probability."""


def labelled_pictures(path: Path, folder: Path) -> list[Picture]:
    """The pictures of a photograph or a video with their people's boxes, from `folder` if labelled before."""
    with path.open("rb") as file:
        stored = folder / f"{path.stem}-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}.npz"
    if not stored.exists():
        arrays = {}
        for number, image in enumerate(map(_limited, _images(path))):
            arrays[f"jpeg{number}"] = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])[1]
            arrays[f"people{number}"] = label_people(image)
        np.savez(partial := stored.with_suffix(".part.npz"), allow_pickle=False, **arrays)
        partial.replace(stored)
    with np.load(stored) as file:
        return [
            Picture(np.asarray(cv2.imdecode(file[f"jpeg{number}"], cv2.IMREAD_COLOR_RGB)), file[f"people{number}"])
            for number in range(len(file) // 2)
        ]


def _images(path: Path) -> Iterator[np.ndarray]:
    if filetype.guess_mime(path) in PHOTOGRAPHS:
        yield from pictures_in_file(path)
        return
    video, due = open_video(path), 0.0
    for frame in video.frames():
        if frame.time >= due:
            due = frame.time + max(video.duration / MAX_FRAMES, MIN_PAUSE_S)
            yield frame.rgb()


def _limited(image: np.ndarray) -> np.ndarray:
    scale = np.sqrt(MAX_AREA / image[..., 0].size)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else image
