"""The court finder on labelled photographs, on broadcast frames, and on pictures that show no usable court."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.cells import share
from benchmarks.registry import Folders, Rows, table
from rallyflow.court.find import corners_of, find_court
from rallyflow.court.stills import pictures_in_file
from rallyflow.files import read_json
from rallyflow.tennis import DOUBLES_CORNERS, HALF_LENGTH, HALF_WIDTH, SERVICE_LINE

WIDTH = 1280
"""Pixels of the longer side to which a photograph's errors are scaled."""
LINE_LIMIT = 4
"""Pixels from the labelled lines within which a photograph's court is right."""
WRONG_LIMIT = 12
"""Pixels from the labelled lines beyond which a photograph's court is wrong."""
CORNER_LIMIT = 7
"""Pixels from its label within which a broadcast's corner is right."""
LINES = {
    "baseline": [(0, 1, side * HALF_LENGTH) for side in (-1, 1)],
    "service-line": [(0, 1, side * SERVICE_LINE) for side in (-1, 1)],
    "service-centerline": [(1, 0, 0)],
    "sideline-singles": [(1, 0, side * HALF_WIDTH["singles"]) for side in (-1, 1)],
    "sideline-doubles": [(1, 0, side * HALF_WIDTH["doubles"]) for side in (-1, 1)],
}
"""For each kind of label, the equations on the ground of the lines that it may mean."""
NO_COURT = ("courts/none/*", "footage/padel_court_level.mp4", "footage/wall_practice.mp4")
"""Patterns of the pictures and videos that show no usable tennis court."""


@table(cpu_minutes=1)
def court(folders: Folders) -> Rows:
    """The court in photographs, in broadcasts, and where there is none."""
    yield "pictures", "courts", "median error, px"
    lines = line_errors(folders.data)
    failures = f"{np.sum(lines > WRONG_LIMIT)} wrong, {np.isnan(lines).sum()} not found"
    right = f"{share(lines <= LINE_LIMIT)} within {LINE_LIMIT} px at {WIDTH:,}; {failures}"
    yield "photographs from any side", right, f"{np.nanmedian(lines):.1f}"
    corners = _corner_errors(folders.data)
    right = f"{np.mean(corners <= CORNER_LIMIT):.1%} of corners within {CORNER_LIMIT} px"
    yield f"{len(corners)} broadcast frames", right, f"{np.median(corners):.1f}"
    paths = (path for pattern in NO_COURT for path in sorted(folders.data.glob(pattern)))
    yield (
        "close-ups, padel and a wall",
        share(find_court(each) for path in paths for each in pictures_in_file(path)),
        "",
    )


def line_errors(data: Path) -> np.ndarray:
    """For each photograph, the mean pixels between the found and the labelled lines; NaN where no court is found."""
    errors = []
    for name, labels in read_json(data / "courts/any_view/lines.json").items():
        [image] = pictures_in_file(data / "courts/any_view" / name)
        corners, known = _corners(image), [label for label in labels if label["line"] in LINES]
        errors.append(np.nan if corners is None else _line_error(corners, known) * WIDTH / max(image.shape))
    return np.array(errors)


def _corner_errors(data: Path) -> np.ndarray:
    """(frames, 4) pixels between the broadcasts' found and labelled corners; infinite where no court is found."""
    errors = []
    for name, points in read_json(data / "courts/broadcast/keypoints.json").items():
        [image] = pictures_in_file(data / "courts/broadcast" / name)
        corners, labelled = _corners(image), np.array(points)[[2, 3, 1, 0]]
        errors.append(np.full(4, np.inf) if corners is None else np.linalg.norm(corners - labelled, axis=1))
    return np.array(errors)


def _corners(image: np.ndarray) -> np.ndarray | None:
    camera = find_court(image)
    return camera and corners_of(camera, image.shape[1], image.shape[0])


def _line_error(corners: np.ndarray, labels: list[dict]) -> float:
    """The mean pixels from the labelled lines' ends to the nearest straight line of their kind, by the four corners."""
    to_ground = cv2.getPerspectiveTransform(corners.astype(np.float32), np.float32(DOUBLES_CORNERS))
    errors = []
    for label in labels:
        lines = np.array(LINES[label["line"]]) @ to_ground
        distances = np.abs(np.insert(label["points"], 2, 1, axis=1) @ lines.T) / np.hypot(*lines.T[:2])
        errors.append(distances.mean(axis=0).min())
    return float(np.mean(errors))
