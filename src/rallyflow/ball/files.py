"""Read and write ball tracks, candidates and labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import model_validator

from rallyflow.ball import cells
from rallyflow.ball.detections import Detections
from rallyflow.ball.sidecar import Sidecar, choose_rate, choose_size, read_sidecar, validate
from rallyflow.ball.track import BallLabels, BallTrack
from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.tables import Table, read_table, write_table

TRACK_COLUMNS = ("frame", "time", "x", "y", "detected")
DETECTION_COLUMNS = ("frame", "x", "y", "score")


class _Fixture(Sidecar):
    """A replay fixture of the event benchmark."""

    kalman_centers: list[tuple[float, float] | None]
    kalman_is_real: list[bool] | None = None

    @model_validator(mode="after")
    def _one_flag_per_frame(self) -> "_Fixture":
        if self.kalman_is_real is not None and len(self.kalman_is_real) != len(self.kalman_centers):
            raise ValueError("kalman_is_real and kalman_centers differ in length")
        return self


def read_track(path: Path, fps: float | None = None, width: int | None = None, height: int | None = None) -> BallTrack:
    """Read a replay fixture, a TrackNet CSV or a ball.csv. The arguments stand in for what the file does not state."""
    if path.suffix.lower() == ".json":
        stated = validate(_Fixture, read_json(path), path)
        xy = np.array([point or (np.nan, np.nan) for point in stated.kalman_centers]).reshape(-1, 2)
        frames, time = np.arange(len(xy)), np.full(len(xy), np.nan)
        detected = np.array(stated.kalman_is_real or [True] * len(xy), bool)
    else:
        stated, rows = read_sidecar(path), _read_positions(path).rows
        frames, xy, time = cells.rising_frames(rows), cells.points(rows), cells.times(rows)
        detected = np.array([cells.detected(row) for row in rows], bool)
    if not len(frames):
        raise InputError(f"{path}: holds no frames. Export the track again.")
    timed = len(frames) > 1 and np.isfinite(time[0])
    measured = float((frames[-1] - frames[0]) / (time[-1] - time[0])) if timed else None
    fps = choose_rate(path, stated.fps, measured, fps)
    width, height = choose_size(path, stated.width or width, stated.height or height, xy)

    every_frame = np.arange(frames[0], frames[-1] + 1)
    track = BallTrack(
        time=np.interp(every_frame, frames, time) if np.isfinite(time[0]) else every_frame / fps,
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
    """Write a ball.csv, and its rate, size and cuts under the same name with .json."""
    x, y = track.xy.round(2).T.tolist()
    detected = np.where(track.detected, "true", "false").tolist()
    _write_columns(path, TRACK_COLUMNS, track.frames.tolist(), track.time.round(6).tolist(), x, y, detected)
    Sidecar(fps=track.fps, width=track.width, height=track.height, cuts=track.cuts).write(path)


def read_detections(
    path: Path, fps: float | None = None, width: int | None = None, height: int | None = None
) -> Detections:
    """Read any detector's candidates. The arguments stand in for what the file does not state."""
    table = read_table(path, lambda columns: {"frame", "x", "y"} <= set(columns), ", ".join(DETECTION_COLUMNS))
    stated = read_sidecar(path)
    frames, xy = np.array([cells.frame(row) for row in table.rows], int), cells.points(table.rows)
    score = np.array([cells.score(row) for row in table.rows], float)
    fps = choose_rate(path, stated.fps, fps)
    width, height = choose_size(path, stated.width or width, stated.height or height, xy)
    first = stated.first_frame
    time = np.array(stated.time) if stated.time else np.arange(first, frames.max(initial=first) + 1) / fps
    if ((frames < first) | (frames >= first + len(time))).any() or (np.diff(time) <= 0).any():
        raise InputError(f"{path}: does not fit the frames listed in {path.with_suffix('.json')}. Remove that file.")
    order = np.argsort(frames, kind="stable")
    order = order[np.isfinite(xy[order, 0])]
    streak = cells.streaks(table.rows)[order] if set(cells.STREAK_COLUMNS) <= set(table.columns) else None
    candidates = frames[order], xy[order], score[order]
    return Detections(*candidates, time, fps, width, height, first, stated.cuts, stated.repeats, streak)


def write_detections(detections: Detections, path: Path) -> None:
    """Write the candidates as CSV, and what is known of the frames under the same name with .json."""
    columns = [detections.frame, *detections.xy.round(2).T, detections.score.round(4)]
    columns += [] if detections.streak is None else list(detections.streak.round(2).T)
    _write_columns(path, (DETECTION_COLUMNS + cells.STREAK_COLUMNS)[: len(columns)], *(c.tolist() for c in columns))
    facts = {name: getattr(detections, name) for name in ("fps", "width", "height", "cuts", "first_frame", "repeats")}
    Sidecar(**facts, time=detections.time.round(6).tolist()).write(path)


def read_ball_labels(path: Path) -> BallLabels:
    """Read a TrackNet CSV, where a blank row is unknown, or a table of frame, x, y, where it means no ball."""
    table = _read_positions(path)
    rows = [row for row in table.rows if row.text("visibility") or "visibility" not in table.columns]
    return BallLabels(cells.rising_frames(rows), cells.points(rows))


def has_ball_labels(path: Path) -> bool:
    """Whether an annotation file is TrackNet's kind, which gives the ball's position as well as the events."""
    try:
        return "visibility" in _read_positions(path).columns
    except InputError:
        return False


def _read_positions(path: Path) -> Table:
    def is_header(columns: Sequence[str]) -> bool:
        return {"frame", "x", "y"} <= set(columns) or {"file name", "x-coordinate", "y-coordinate"} <= set(columns)

    return read_table(path, is_header, "frame, x, y (or TrackNet's file name, visibility, x-coordinate, y-coordinate)")


def _write_columns(path: Path, names: Sequence[str], *columns: Sequence) -> None:
    write_table(path, names, (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)))
