"""Tell whether a user's file is a video or a motion, and fill in the cells of its new row in the study's sheet."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rallyflow.ball.files import read_ball_labels, read_detections, read_track
from rallyflow.errors import InputError
from rallyflow.events.formats import parse_events
from rallyflow.motion.reading import MOTION_SUFFIXES
from rallyflow.motion.row_cells import describe_motions
from rallyflow.players.files import read_poses
from rallyflow.tables import WORKBOOK_SUFFIXES, read_table
from rallyflow.unsupported import Kind, WrongKindError, refuse_other_kinds
from rallyflow.video.reader import open_video

Cells = dict[str, Any]

DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".npz", *WORKBOOK_SUFFIXES)
"""The suffixes of tables and arrays, which are never opened as videos: FFmpeg would draw a text file as a film."""
ANY_FPS = 25
"""A placeholder frame rate, for reading a ball track only to recognise what kind of file it is."""


def _read_track(path: Path) -> object:
    return read_track(path, ANY_FPS) if path.suffix.lower() == ".json" else read_ball_labels(path)


COMPANIONS: dict[Kind, Callable[[Path], object]] = {
    Kind("an annotations file", "Name it under annotations in the clips sheet, in its clip's row."): parse_events,
    Kind("a ball track", "Name it under track in the clips sheet."): _read_track,
    Kind("a ball detector's table", "Name it under detections in the clips sheet."): partial(
        read_detections, fps=ANY_FPS
    ),
    Kind("a file of players' 2D poses", "Name it under poses in the clips sheet, in its clip's row."): read_poses,
}
"""The kinds of file that accompany a clip, such as annotations, each with the reader that recognises it."""

_MOTION_FORMATS = f"A motion is read from {', '.join(MOTION_SUFFIXES)}."
UNKNOWN_DATA = {
    ".json": Kind("a JSON file of no known layout", _MOTION_FORMATS),
    ".txt": Kind("a text file", _MOTION_FORMATS),
    **dict.fromkeys(WORKBOOK_SUFFIXES, Kind("a workbook", "Save a motion's table as CSV.")),
}


def describe(path: Path) -> tuple[str, list[Cells]]:
    """The sheet that a file belongs in, "clips" or "motions", and the cells that it fills in each of its rows.

    Any other file is refused, as what it is where that can be told.
    """
    suffix = path.suffix.lower()
    with warnings.catch_warnings(action="ignore"):  # A run reports the file's warnings.
        try:
            if suffix in MOTION_SUFFIXES:
                return "motions", describe_motions(path)
            if suffix not in DATA_SUFFIXES:
                video = open_video(path)
                return "clips", [{"fps": f"{video.fps:.6g}", "width": video.width, "height": video.height}]
            raise WrongKindError(path, UNKNOWN_DATA[suffix])
        except InputError:
            if suffix in DATA_SUFFIXES:
                _refuse_companions(path)
            if suffix not in UNKNOWN_DATA:
                refuse_other_kinds(path)
            raise


def _refuse_companions(path: Path) -> None:
    if _succeeds(_read_table_with_z, path):
        return  # A faulty motion table also has frame, x and y. Its own error says more.
    for kind, read in COMPANIONS.items():
        if _succeeds(read, path):
            raise WrongKindError(path, kind)


def _read_table_with_z(path: Path) -> None:
    read_table(path, lambda columns: any(column.split()[:1] == ["z"] for column in columns), "z")


def _succeeds(read: Callable[[Path], object], path: Path) -> bool:
    try:
        read(path)
    except InputError:
        return False
    return True
