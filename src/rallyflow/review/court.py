"""A clip's court in the editor: its two cells of clips.tsv as one text, and its corners in any frame."""

from typing import Any

import numpy as np

from rallyflow.court.calibration import CORNERS
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.corners import parse_corners
from rallyflow.court.markings import LINES
from rallyflow.errors import InputError
from rallyflow.events.clock import Clock
from rallyflow.events.entries import MAX_PIXELS
from rallyflow.review.store import ChangedElsewhereError
from rallyflow.sheets.editing import clip_cell, set_clip_cells
from rallyflow.sheets.rows import ClipRow
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

SEPARATOR = " @ "
"""The text that joins clips.tsv's cells `court` and `court_time` in the editor, where the second is not empty."""


def read_cells(clip: str) -> str:
    return SEPARATOR.join(filter(None, (clip_cell(clip, "court"), clip_cell(clip, "court_time"))))


def write_cells(row: ClipRow, seen: str, cells: str) -> None:
    """Save a clip's court corners to clips.tsv, if they are valid and the cells still hold what the page had `seen`."""
    court, _, time = cells.partition(SEPARATOR)
    try:
        corners = () if court.lower() in ("", "none") else parse_corners(court)
        if any(abs(value) > MAX_PIXELS for corner in corners for value in corner):
            raise ValueError("a corner is in no picture")
        if time and not (row.start or 0) <= float(time) <= (row.end or float(time)) < np.inf:
            raise ValueError("its frame is not of this clip")
    except ValueError as error:
        raise InputError(f"The court is not saved: {error}.") from error
    if read_cells(row.clip) not in (seen, cells):
        raise ChangedElsewhereError
    set_clip_cells(row.clip, court=court, **({"court_time": time} if time or row.court_time is not None else {}))


def view_court(row: ClipRow, clock: Clock, cameras: CourtCameras | None, frame: int) -> dict[str, Any]:
    """A clip's court in one frame, for the editor's page: its corners in pixels, its lines, and its cell of clips.tsv.

    `typedIn` is the frame that the cell's corners are of. `lines` are in shares of the court from its near left corner.
    `corners` is None where the frame lacks one of the four.
    """
    typed_in = clock.frame_at(row.court_time) if row.court_time is not None else clock.first_frame
    corners: Any = None
    if row.court != "none" and row.court and frame == typed_in:
        corners = row.court
    elif row.court != "none" and (camera := cameras and cameras.at(frame)):
        corners = pixels.round(1).tolist() if np.isfinite(pixels := camera.project(CORNERS)).all() else None
    return {
        "cell": read_cells(row.clip),
        "typedIn": typed_in if row.court not in (None, "none") else None,
        "corners": corners,
        "lines": (0.5 + LINES[..., :2] / (2 * HALF_WIDTH["doubles"], 2 * HALF_LENGTH)).tolist(),
    }
