"""The ball just outside a clip's span, which is stored apart so that the public tables hold the span alone.

A flight that is cut short looks like a contact, or hides one. So linking and decoding read on into the margins.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.ball.files import write_detections
from rallyflow.ball.track import BallTrack, Detections
from rallyflow.files import read_arrays
from rallyflow.video.timeline import Timeline

DETECTION_ROWS = ("frame", "xy", "score", "streak")
TRACK_ROWS = ("time", "xy", "detected")


def write_detections_and_margins(wide: Detections, span: Timeline, table: Path, margins: Path) -> None:
    """Write the table of the span's detections, and the others apart."""
    is_inside = np.isin(wide.frame, span.frames)
    write_detections(_on_timeline([getattr(wide, name)[is_inside] for name in DETECTION_ROWS], span), table)
    write_detection_rows(wide, ~is_inside, margins)


def write_detection_rows(detections: Detections, is_kept: np.ndarray, path: Path) -> None:
    """Write some of the detections, without the times, cuts and copies that a timeline has."""
    np.savez_compressed(path, **{name: getattr(detections, name)[is_kept] for name in DETECTION_ROWS})


def read_detection_rows(paths: Sequence[Path], timeline: Timeline) -> Detections:
    """What `write_detection_rows` wrote to these files, in their order, of the timeline's frames."""
    stored = [read_arrays(path) for path in paths]
    rows = [np.concatenate([each[name] for each in stored]) for name in DETECTION_ROWS]
    is_inside = np.isin(rows[0], timeline.frames)
    return _on_timeline([values[is_inside] for values in rows], timeline)


def _on_timeline(rows: list[np.ndarray], timeline: Timeline) -> Detections:
    frame, xy, score, streak = rows
    frames = timeline.time, timeline.fps, timeline.width, timeline.height, timeline.first_frame
    return Detections(frame, xy, score, *frames, timeline.cuts, timeline.copies, streak)


def add_detection_margins(detections: Detections, path: Path) -> Detections:
    """The detections with the stored ones among them. Their frames' times must then be taken from the timeline."""
    margins = read_arrays(path)
    if not len(margins["frame"]):
        return detections
    if detections.streak is None:  # A table with no rows.
        detections = replace(detections, streak=np.zeros_like(detections.xy))
    order = np.argsort(np.append(detections.frame, margins["frame"]), kind="stable")
    rows = (np.concatenate([getattr(detections, name), margins[name]])[order] for name in DETECTION_ROWS)
    frame, xy, score, streak = rows
    return replace(detections, frame=frame, xy=xy, score=score, streak=streak)


def write_track_margins(wide: BallTrack, track: BallTrack, path: Path) -> None:
    """Write the rows of `wide` that its part `track` lacks, rounded as `ball.csv` is."""
    is_outside = ~np.isin(wide.frames, track.frames)
    rows = wide.time.round(6), wide.xy.round(2), wide.detected
    margins = {name: values[is_outside] for name, values in zip(TRACK_ROWS, rows, strict=True)}
    np.savez_compressed(
        path, allow_pickle=False, first_frame=wide.first_frame, cuts=np.array(wide.cuts, int), **margins
    )


def add_track_margins(track: BallTrack, path: Path) -> BallTrack:
    """The track between its stored margins."""
    margins = read_arrays(path)
    first_frame = int(margins["first_frame"])
    before = track.first_frame - first_frame
    time, xy, detected = (
        np.concatenate([margins[name][:before], getattr(track, name), margins[name][before:]]) for name in TRACK_ROWS
    )
    cuts = tuple(margins["cuts"].tolist())
    return replace(track, time=time, xy=xy, detected=detected, first_frame=first_frame, cuts=cuts)
