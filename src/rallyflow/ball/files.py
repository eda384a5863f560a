"""Read and write ball tracks, detections and labels, with errors that name the row."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Self

import filetype
import numpy as np
from pydantic import Field, model_validator

from rallyflow.ball.sidecar import (
    DETECTION_KEYS,
    FREE_KEYS,
    MAX_COORDINATE,
    MAX_SECONDS,
    TRACK_KEYS,
    Sidecar,
    choose_rate,
    in_pixels,
    is_normalised,
    read_sidecar,
)
from rallyflow.ball.track import BallLabels, BallTrack, Detections
from rallyflow.errors import InputError, check_unused
from rallyflow.files import read_bytes, read_json
from rallyflow.tables import (
    SEPARATED_COUNT,
    WORKBOOK_SUFFIXES,
    Row,
    Table,
    read_table,
    remove_thousands_separators,
    write_table,
)
from rallyflow.unsupported import kind_of
from rallyflow.video.limits import MAX_FRAMES, MAX_HOURS

POSITION_COLUMNS = ("frame", "x", "y")
TRACKNET_COLUMNS = ("file name", "x-coordinate", "y-coordinate")
TRACK_COLUMNS = ("frame", "time", "x", "y", "detected")
DETECTION_COLUMNS = ("frame", "x", "y", "score")
STREAK_COLUMNS = ("streak_x", "streak_y")
VISIBILITY_COLUMNS = ("visibility", "ball")
"""The columns of a table of ball positions in which 0 says that there is no ball. `ball` is TrackNetV2's."""
FREE_COLUMNS = ("notes", "note", "comment", "comments")
"""Columns that any table of ball positions may have, and that are ignored without a warning."""
FREE_TRACK_COLUMNS = (*FREE_COLUMNS, "status", "score", "confidence")
"""Columns of a ball track or its labels that are ignored without a warning. TrackNet's `status` is for events."""
FIXTURE_KEYS = (*TRACK_KEYS, "kalman_centers", "kalman_is_real")
FREE_FIXTURE_KEYS = (*FREE_KEYS, "players_per_frame", "wasb_centers", "wasb_is_real")
"""Keys of an event benchmark's JSON fixture that are no part of its ball track, such as poses and raw positions."""
THOUSANDS = {
    "frame": SEPARATED_COUNT,
    **dict.fromkeys(("x", "y", "x-coordinate", "y-coordinate"), r"[1-9]{sign}\d\d\d([.,]\d+)?"),
}
"""By column, the regular expression of a number with thousands separators. No frame is ten thousand pixels wide."""
ARRAY_FILES = dict.fromkeys((".npy", ".npz"), "a NumPy file") | dict.fromkeys((".pkl", ".pickle"), "a Python pickle")
"""By suffix, what error messages call the array files in which trackers keep ball positions. They are not read."""
BOOLEANS = {"true": True, "1": True, "yes": True, "": True, "false": False, "0": False, "no": False}
WRITTEN_TRACK = rb"frame,time,x,y,detected\n(?:\d{1,9},\d{1,9}\.\d+,(?:(?:-?\d{1,5}\.\d\d?,){2}|,,)(?:true|false)\n)++"
"""The regular expression of a ball.csv exactly as `write_track` writes it, which can be parsed quickly."""

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


class _Fixture(Sidecar):
    """The JSON file in which the event benchmark stores a clip's ball track: a replay fixture."""

    kalman_centers: list[tuple[Coordinate, Coordinate] | None]
    kalman_is_real: list[bool] | None = None

    @model_validator(mode="after")
    def _one_flag_per_frame(self) -> Self:
        if self.kalman_is_real is not None and len(self.kalman_is_real) != len(self.kalman_centers):
            raise ValueError("kalman_is_real and kalman_centers differ in length")
        return self


def read_track(path: Path, fps: float | None = None, width: int | None = None, height: int | None = None) -> BallTrack:
    """Read a ball track from a replay fixture, a TrackNet CSV or a ball.csv. Arguments fill in what it omits."""
    stated: Sidecar
    if path.suffix.lower() == ".json":
        stated = fixture = _read_fixture(path)
        xy = np.array([point or (np.nan, np.nan) for point in fixture.kalman_centers]).reshape(-1, 2)
        frames = np.arange(len(xy))
        time = np.full(len(xy), np.nan)
        detected = np.array(fixture.kalman_is_real or [True] * len(xy), bool)
    else:
        frames, time, xy, detected = _read_track_columns(path)
        stated = read_sidecar(path, TRACK_KEYS)
    if not len(frames):
        raise InputError(f"{path}: holds no frames. Export the track again.")
    has_time = np.isfinite(time)
    measured_fps = float(np.ptp(frames[has_time]) / np.ptp(time[has_time])) if has_time.sum() > 1 else None
    fps = choose_rate(path, stated.fps, measured_fps, fps)
    _check_length(path, frames, fps)
    xy, width, height = in_pixels(path, _without_placeholders(xy), stated.width or width, stated.height or height)

    every_frame = np.arange(frames[0], frames[-1] + 1)
    delay = np.interp(every_frame, frames[has_time], (time - frames / fps)[has_time]) if has_time.any() else 0
    every_time = every_frame / fps + delay
    every_time[frames[has_time] - frames[0]] = time[has_time]
    track = BallTrack(
        time=every_time,
        xy=np.full((len(every_frame), 2), np.nan),
        detected=np.zeros(len(every_frame), bool),
        fps=fps,
        width=width,
        height=height,
        first_frame=int(frames[0]),
        cuts=stated.cuts,
    )
    track.xy[frames - frames[0]] = xy
    track.detected[frames - frames[0]] = detected & np.isfinite(xy[:, 0])
    return track


def write_track(track: BallTrack, path: Path) -> None:
    """Write a ball track as CSV, and its frame rate, frame size and cuts under the same name with .json."""
    detected = np.where(track.detected, "true", "false")
    _write_columns(path, TRACK_COLUMNS, [track.frames, track.time.round(6), *track.xy.round(2).T, detected])
    Sidecar(fps=track.fps, width=track.width, height=track.height, cuts=track.cuts).write(path)


def read_detections(
    path: Path, fps: float | None = None, width: int | None = None, height: int | None = None
) -> Detections:
    """Read any detector's ball detections from a table. The arguments stand in for what the file does not state."""
    table = _read_positions(path, ("score", *STREAK_COLUMNS), FREE_COLUMNS)
    stated = read_sidecar(path, DETECTION_KEYS)
    frames = np.array([_frame(row) for row in table.rows], int)
    score = np.array([_score(row) for row in table.rows], float)
    streak = _streaks(path, table)
    fps = choose_rate(path, stated.fps, fps)
    _check_length(path, frames, fps)
    xy, width, height = in_pixels(path, _positions(table.rows), stated.width or width, stated.height or height)
    first = stated.first_frame
    time = np.array(stated.time) if stated.time else np.arange(first, frames.max(initial=first) + 1) / fps
    if ((frames < first) | (frames >= first + len(time))).any() or (np.diff(time) <= 0).any():
        raise InputError(f"{path}: does not fit the frames listed in {path.with_suffix('.json')}. Remove that file.")
    order = np.argsort(frames, kind="stable")
    order = order[np.isfinite(xy[order, 0])]
    return Detections(
        frame=frames[order],
        xy=xy[order],
        score=score[order],
        time=time,
        fps=fps,
        width=width,
        height=height,
        first_frame=first,
        cuts=stated.cuts,
        copies=stated.repeats,
        streak=None if streak is None else streak[order],
    )


def write_detections(detections: Detections, path: Path) -> None:
    """Write ball detections as CSV, and the frames' rate, size, times and cuts under the same name with .json."""
    columns = [detections.frame, *detections.xy.round(2).T, detections.score.round(4)]
    if detections.streak is None:
        _write_columns(path, DETECTION_COLUMNS, columns)
    else:
        _write_columns(path, DETECTION_COLUMNS + STREAK_COLUMNS, [*columns, *detections.streak.round(2).T])
    facts = {name: getattr(detections, name) for name in ("fps", "width", "height", "cuts", "first_frame")}
    Sidecar(**facts, repeats=detections.copies, time=detections.time.round(6).tolist()).write(path)


def read_ball_labels(path: Path) -> BallLabels:
    """Read labelled ball positions. A blank row is unknown in a TrackNet CSV, and no ball in a table of frame, x, y."""
    table = _read_positions(path, (), (*FREE_TRACK_COLUMNS, *TRACK_COLUMNS))
    rows = [row for row in table.rows if row.text("visibility") or "visibility" not in table.columns]
    labels = BallLabels(_rising_frames(rows), _positions(rows))
    if is_normalised(labels.xy):
        raise InputError(f"{path}: its positions run from 0 to 1. Multiply them by the video's width and height.")
    return labels


def has_ball_labels(path: Path) -> bool:
    """Whether an annotation file is TrackNet's kind, which gives the ball's position as well as the events."""
    try:
        return "visibility" in read_table(path, _is_header, "").columns
    except InputError:
        return False


def _read_fixture(path: Path) -> _Fixture:
    with _naming_other_kinds(path):
        content = read_json(path)
    if not (isinstance(content, dict) and "kalman_centers" in content):
        raise InputError(
            f"{path}: is a JSON file with no 'kalman_centers', so it is no replay fixture. "
            "Name one, or a table of frame, x, y such as ball.csv."
        )
    return _Fixture.parse(path, content, FIXTURE_KEYS, FREE_FIXTURE_KEYS)


def _read_track_columns(path: Path) -> tuple[np.ndarray, ...]:
    """A ball track table's frames, times, positions and flags. Ours is parsed in one call, as a `Row` is slow."""
    with _naming_other_kinds(path):
        text = read_bytes(path)
    if re.fullmatch(WRITTEN_TRACK, text):
        numbers = text.replace(b",,,", b",nan,nan,").replace(b"true", b"1").replace(b"false", b"0")
        table = np.loadtxt(io.BytesIO(numbers), delimiter=",", skiprows=1, ndmin=2)
        if (np.diff(table[:, :2], axis=0) > 0).all() and (table[-1, :2] <= (MAX_FRAMES, MAX_SECONDS)).all():
            return table[:, 0].astype(int), table[:, 1], table[:, 2:4], table[:, 4] > 0
    rows = _read_positions(path, ("time", "detected"), FREE_TRACK_COLUMNS).rows
    return _rising_frames(rows), _times(rows), _positions(rows), np.array([_is_detected(row) for row in rows], bool)


def _read_positions(path: Path, optional: Sequence[str], free: Sequence[str]) -> Table:
    """Read a table of ball positions, ours or TrackNet's. A column that is neither used nor `free` is reported."""
    with _naming_other_kinds(path):
        table = read_table(path, _is_header, "frame, x, y (or TrackNet's file name, x-coordinate, y-coordinate)")
    required = POSITION_COLUMNS if set(POSITION_COLUMNS) <= set(table.columns) else TRACKNET_COLUMNS
    used = (*required, *(set(table.columns) & set(VISIBILITY_COLUMNS) or VISIBILITY_COLUMNS[:1]), *optional)
    check_unused(path, table.columns, used, free)
    for row in table.rows:
        for column in row.cells.keys() - used:
            del row.cells[column]
    for column in set(table.columns) & THOUSANDS.keys():
        remove_thousands_separators(table.rows, column, THOUSANDS[column])
    return table


def _is_header(columns: Sequence[str]) -> bool:
    return set(POSITION_COLUMNS) <= set(columns) or set(TRACKNET_COLUMNS) <= set(columns)


@contextmanager
def _naming_other_kinds(path: Path) -> Iterator[None]:
    """A context that turns a failure to read ball positions into an error that names the file's real kind."""
    try:
        yield
    except InputError as error:
        suffix = path.suffix.lower()
        if not path.is_file() or suffix in WORKBOOK_SUFFIXES:
            raise
        if filetype.is_video(path):
            raise InputError(f"{path}: is a video. Name it under video in clips.tsv.") from error
        if suffix in ARRAY_FILES:
            raise InputError(f"{path}: is {ARRAY_FILES[suffix]}. Save the ball's frame, x and y as CSV.") from error
        if kind := kind_of(path):
            raise InputError(f"{path}: is {kind.name}. Name a table of the ball's frame, x and y.") from error
        raise


def _frame(row: Row) -> int:
    digits = re.search(r"(\d{1,18})\D*$", row.text("file name"))
    number = int(digits[1]) if digits else row.whole_number("frame")
    if number is None or not 0 <= number <= MAX_FRAMES:
        raise row.error(f"has no frame number from 0 to {MAX_FRAMES:,}. Number the frames from the video's start.")
    return number


def _rising_frames(rows: Sequence[Row]) -> np.ndarray:
    frames = np.array([_frame(row) for row in rows], int)
    for index in np.flatnonzero(np.diff(frames, prepend=-1) <= 0).tolist():
        raise rows[index].error(
            f"frame {frames[index]} follows frame {frames[index - 1]}. Sort the rows and keep one per frame; "
            "a file with several candidates per frame goes in the detections column."
        )
    return frames


def _times(rows: Sequence[Row]) -> np.ndarray:
    """(rows,) the time of each row of a ball track, in seconds, checked to increase; NaN where a row has none."""
    time = np.array([row.seconds("time") for row in rows], float)
    for index in np.flatnonzero(np.abs(time) > MAX_SECONDS).tolist():
        raise rows[index].error(f"its time is past {MAX_HOURS} hours. Times must be in seconds from the video's start.")
    timed = np.flatnonzero(np.isfinite(time))
    for index in timed[1:][np.diff(time[timed]) <= 0].tolist():
        raise rows[index].error("its time is no later than that of the row before. Mend it, or drop the column.")
    return time


def _positions(rows: Sequence[Row]) -> np.ndarray:
    """(rows, 2) the rows' ball positions; NaN where there is no ball."""
    return _without_placeholders(np.array([_position(row) for row in rows], float).reshape(-1, 2))


def _without_placeholders(xy: np.ndarray) -> np.ndarray:
    """Ball positions with NaN for 0, 0 and -1, -1 and the like, by which trackers say that they saw no ball."""
    return np.where((xy[:, :1] == xy[:, 1:]) & (xy[:, :1] <= 0) & (xy[:, :1] % 1 == 0), np.nan, xy)


def _check_length(path: Path, frames: np.ndarray, fps: float) -> None:
    """Refuse a table of ball positions that reaches past the longest video, before a row is made for each frame."""
    if (hours := frames.max(initial=0) / fps / 3600) > MAX_HOURS:
        raise InputError(
            f"{path}: its frame {frames.max():,} lies {hours:.1f} hours in at {fps:g} fps, and the limit is "
            f"{MAX_HOURS}. Check the frame numbers and the rate."
        )


def _position(row: Row) -> tuple[float | None, float | None]:
    if any(_is_zero(row, column) for column in VISIBILITY_COLUMNS):
        return None, None
    x, y = (_coordinate(row, axis if axis in row.cells else f"{axis}-coordinate") for axis in "xy")
    if (x is None) != (y is None):
        raise row.error("has only one of x and y. Give both, or leave both empty.")
    return x, y


def _is_zero(row: Row, column: str) -> bool:
    text = row.text(column).lower()
    return not BOOLEANS[text] if text in BOOLEANS else row.number(column) == 0


def _coordinate(row: Row, column: str) -> float | None:
    value = row.number(column)
    if value is not None and abs(value) > MAX_COORDINATE:
        raise row.error(f"{column} is {value:g}, far outside any frame. Give it in pixels, or leave it empty.")
    return value


def _streaks(path: Path, table: Table) -> np.ndarray | None:
    """(rows, 2) half of each ball detection's motion blur in pixels, or None for a table that does not give it."""
    given = [column for column in STREAK_COLUMNS if column in table.columns]
    if len(given) == 1:
        raise InputError(f"{path}: has only one of {' and '.join(STREAK_COLUMNS)}. Give both, or neither.")
    streaks = [[_coordinate(row, column) or 0.0 for column in given] for row in table.rows]
    return np.array(streaks).reshape(-1, 2) if given else None


def _is_detected(row: Row) -> bool:
    if row.text("detected").lower() not in BOOLEANS:
        raise row.error(f"detected is '{row.text('detected')}'. Write true or false.")
    return BOOLEANS[row.text("detected").lower()]


def _score(row: Row) -> float:
    value = row.number("score")
    if value is not None and not 0 <= value <= 1:
        raise row.error(f"score is {value:g}. Scale the scores to lie from 0 to 1.")
    return 1.0 if value is None else value


def _write_columns(path: Path, names: Sequence[str], columns: Sequence[np.ndarray]) -> None:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    write_table(path, names, (dict(zip(names, row, strict=True)) for row in rows))
