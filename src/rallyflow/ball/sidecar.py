"""The JSON sidecar of a table of ball positions, with what the table lacks: frame rate, frame size and cuts."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rallyflow.errors import InputError, check_unused, warn
from rallyflow.files import read_bytes, read_json, write_json
from rallyflow.video.limits import MAX_FPS, MAX_FRAMES, MAX_HOURS, MAX_SIDE, MIN_FPS

TRACK_KEYS = ("format", "fps", "width", "height", "cuts")
DETECTION_KEYS = (*TRACK_KEYS, "first_frame", "repeats", "time")
FREE_KEYS = ("video", "notes", "comment")
"""Keys that the JSON sidecar of a table of ball positions may have, and that are ignored without a warning."""

USUAL_SIZES = ((640, 360), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160), (7680, 4320))
"""The usual frame sizes, from which an unstated one is guessed, in landscape or portrait."""
OFF_FRAME_PERCENT = 1.0
"""The percentage of ball positions that may lie outside a guessed frame size, as trackers coast past the edge."""
MAX_NORMALISED = 2.0
"""The value under which a table's ball positions must all lie to be taken as normalised to the frame, not pixels."""
CORNER_SHARE = 0.15
"""The share of the frame, from its origin, that holds all ball positions if their unit is percent or metres."""
MAX_OFF_FRAME_SHARE = 0.2
"""The largest share of ball positions that may lie outside the frame. With more, the table is of a larger picture."""
MIN_POSITIONS = 20
"""The fewest ball positions from which a table's units are judged, for a warning that they do not fit the frame."""
MAX_COORDINATE = 1e6
"""The largest coordinate of a ball that is accepted, in pixels. No tracker coasts this far."""
MAX_SECONDS = 3600 * MAX_HOURS

FrameNumber = Annotated[int, Field(ge=0, le=MAX_FRAMES)]


class Sidecar(BaseModel):
    """The JSON file beside a table of ball positions: frame rate, size and cuts, and for detections frame times."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    fps: float | None = Field(default=None, ge=MIN_FPS, le=MAX_FPS)
    width: int | None = Field(default=None, gt=0, le=MAX_SIDE)
    height: int | None = Field(default=None, gt=0, le=MAX_SIDE)
    cuts: tuple[FrameNumber, ...] = ()
    first_frame: FrameNumber = 0
    repeats: tuple[FrameNumber, ...] = ()
    """The numbers of the frames that copy the one before, under the key that released files use."""
    time: list[Annotated[float, Field(ge=-MAX_SECONDS, le=MAX_SECONDS)]] | None = None

    @classmethod
    def parse(cls, path: Path, content: Any, used: Collection[str], free: Collection[str] = FREE_KEYS) -> Self:
        """Validate the content of a ball table's JSON sidecar. A key that is neither `used` nor `free` is reported."""
        if isinstance(content, dict):
            check_unused(path, content, used, free, kind="key")
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "top level"
            raise InputError(f"{path}, {place}: {problem['msg']}. Mend that, or export the file again.") from error

    def write(self, table: Path) -> None:
        write_json(table.with_suffix(".json"), {"format": self.format, **self.model_dump(exclude_unset=True)})


def read_sidecar(table: Path, used: Collection[str]) -> Sidecar:
    """Read a ball table's JSON sidecar; an empty one where there is none, or that file is something else."""
    path = table.with_suffix(".json")
    return Sidecar.parse(path, read_json(path), used) if is_sidecar(path) else Sidecar()


def is_sidecar(path: Path) -> bool:
    """Whether a JSON file is a ball table's sidecar, and not annotations that lie beside the track under its name.

    A damaged file counts as one, so that reading it is refused and its cuts are not lost in silence.
    """
    if not path.is_file():
        return False
    try:
        if re.search(rb'"format"\s*:\s*\d', read_bytes(path)):  # Every plan asks this, and parsing is slow.
            return True
        content = read_json(path)
    except InputError:
        return True
    return isinstance(content, dict) and content.keys() <= {*DETECTION_KEYS, *FREE_KEYS}


def choose_rate(path: Path, *rates: float | None) -> float:
    """The first of the given frame rates that is known, in frames per second."""
    fps = next((rate for rate in rates if rate is not None), None)
    if fps is None:
        raise InputError(f"{path}: does not state its frame rate. Set fps in clips.tsv.")
    if not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"{path}: {fps:g} fps is outside {MIN_FPS} to {MAX_FPS}. Times must be in seconds; check fps.")
    return fps


def is_normalised(xy: np.ndarray) -> bool:
    """Whether (rows, 2) positions are shares of the frame's width and height, as YOLO and MediaPipe give them."""
    positions = xy[np.isfinite(xy[:, 0])]
    return bool((positions % 1).any() and (_reach(np.abs(positions)) < MAX_NORMALISED).all())


def in_pixels(path: Path, xy: np.ndarray, width: int | None, height: int | None) -> tuple[np.ndarray, int, int]:
    """Ball positions in pixels, and the frame's width and height: as stated, or else guessed with a warning."""
    positions = xy[np.isfinite(xy[:, 0])]
    if is_normalised(xy):
        cause = "its positions run from 0 to 1, so they are shares of the frame and not pixels"
        if not (width and height):
            raise InputError(f"{path}: {cause}. Set width and height in clips.tsv.")
        warn(f"{path.name}: {cause}. They were scaled to {width}x{height}.")
        return xy * (width, height), width, height
    if not (width and height):
        width, height = _guess_size(path, positions, width, height)
    if len(positions) >= MIN_POSITIONS:
        cure = "Give them in the pixels of the clip's video, from its top left corner."
        off_frame = ((positions < 0) | (positions > (width, height))).any(axis=1).mean()
        if (_reach(np.abs(positions)) < CORNER_SHARE * np.array([width, height])).all():
            warn(f"{path.name}: all positions lie in one corner of the {width}x{height} frame. {cure}")
        elif off_frame > MAX_OFF_FRAME_SHARE:
            warn(f"{path.name}: {off_frame:.0%} of the positions lie outside the {width}x{height} frame. {cure}")
    return xy, width, height


def _guess_size(path: Path, positions: np.ndarray, width: int | None, height: int | None) -> tuple[int, int]:
    """Guess a frame's size: the smallest usual one that holds the ball's positions, and has the side that is known."""
    reach = _reach(positions)
    sizes = [size for usual in USUAL_SIZES for size in (usual, usual[::-1]) if (reach <= size).all()]
    if not sizes:
        raise InputError(f"{path}: its positions lie outside any video frame. Give them in pixels.")
    landscape = [size for size in sizes if size[0] > size[1] and size[0] <= 2 * max(sizes[0])]
    matching = [size for size in sizes if size[0] == width or size[1] == height]
    guess = (matching or landscape or sizes)[0]
    width, height = width or guess[0], height or guess[1]
    warn(f"{path}: does not state its frame size, so {width}x{height} is assumed. Set width and height in clips.tsv.")
    return width, height


def _reach(positions: np.ndarray) -> np.ndarray:
    """(2,) the largest x and y of a ball's positions, but for the few where a tracker coasted."""
    return np.percentile(positions, 100 - OFF_FRAME_PERCENT, axis=0) if len(positions) else np.zeros(2)
