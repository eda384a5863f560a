"""What a table of ball positions does not say itself: its rate, frame size and cuts."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rallyflow.errors import InputError, warn
from rallyflow.files import read_json, write_json
from rallyflow.video.limits import MAX_FPS, MAX_FRAMES, MAX_SIDE, MIN_FPS

USUAL_SIZES = ((640, 360), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160), (7680, 4320))
OFF_FRAME_PERCENT = 1.0
"""Trackers coast past the frame's edge, so this share of points may lie outside a guessed size."""

FrameNumber = Annotated[int, Field(ge=0, le=MAX_FRAMES)]


class Sidecar(BaseModel):
    """The JSON file that has a table's name. Detections also list each frame's time, and the repeated frames."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    fps: float | None = Field(default=None, ge=MIN_FPS, le=MAX_FPS)
    width: int | None = Field(default=None, gt=0, le=MAX_SIDE)
    height: int | None = Field(default=None, gt=0, le=MAX_SIDE)
    cuts: tuple[FrameNumber, ...] = ()
    first_frame: FrameNumber = 0
    repeats: tuple[FrameNumber, ...] = ()
    time: list[float] | None = None

    def write(self, table: Path) -> None:
        write_json(table.with_suffix(".json"), {"format": self.format, **self.model_dump(exclude_unset=True)})


def read_sidecar(table: Path) -> Sidecar:
    """The table's sidecar; an empty one where there is none, or where a file of that name is something else."""
    path = table.with_suffix(".json")
    return validate(Sidecar, read_json(path), path) if is_sidecar(path) else Sidecar()


def is_sidecar(path: Path) -> bool:
    """Annotations often lie beside a track, under the same name."""
    return path.is_file() and re.search(rb'"format"\s*:\s*\d', path.read_bytes()) is not None


def validate(model: type[BaseModel], content: Any, path: Path) -> Any:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "top level"
        raise InputError(f"{path}, {place}: {problem['msg']}. Mend that value, or export the file again.") from error


def choose_rate(path: Path, *rates: float | None) -> float:
    """The first rate that is known."""
    fps = next((rate for rate in rates if rate is not None), None)
    if fps is None:
        raise InputError(f"{path}: does not state its frame rate. Set fps in clips.tsv.")
    if not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"{path}: {fps:g} fps is outside {MIN_FPS} to {MAX_FPS}. Times must be in seconds; check fps.")
    return fps


def choose_size(path: Path, width: int | None, height: int | None, xy: np.ndarray) -> tuple[int, int]:
    """The stated size, or else the smallest usual one that holds the points."""
    if width and height:
        return width, height
    points = xy[np.isfinite(xy[:, 0])]
    reach = np.percentile(points, 100 - OFF_FRAME_PERCENT, axis=0) if len(points) else np.zeros(2)
    sizes = [size for usual in USUAL_SIZES for size in (usual, usual[::-1]) if (reach <= size).all()]
    if not sizes:
        raise InputError(f"{path}: its positions lie outside any video frame. Give them in pixels.")
    landscape = [size for size in sizes if size[0] > size[1] and size[0] <= 2 * max(sizes[0])]
    matching = [size for size in sizes if size[0] == width or size[1] == height]
    guess = (matching or landscape or sizes)[0]
    width, height = width or guess[0], height or guess[1]
    warn(f"{path}: does not state its frame size, so {width}x{height} is assumed. Set width and height in clips.tsv.")
    return width, height
