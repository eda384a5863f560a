"""Where on the court the players stood."""

from collections.abc import Callable, Iterator

import numpy as np

from rallyflow.court.calibration import to_ground
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.flight.hitters import partner_of, side_of
from rallyflow.geometry import boxes
from rallyflow.players.poses import PlayerPoses

COLUMNS = ("frame", "time", "player", "x_m", "y_m")
RATE = 4
"""How many positions of a player are listed each second. A running player covers about a metre between two."""
EDGE_PIXELS = 2
"""Pixels from the picture's lower edge within which a player's bounding box is taken to cut off the feet."""


def player_positions(
    poses: PlayerPoses,
    cameras: CourtCameras,
    frames: np.ndarray,
    time: np.ndarray,
    name: Callable[[float, int, int | None], str],
) -> Iterator[dict[str, object]]:
    """The rows of positions.csv: the court position under each player's feet, in metres.

    `time` has the seconds of `frames`. `name` gives a player's name from a time, an end and which partner it is.
    """
    _, rows = np.unique(np.floor(time * RATE), return_index=True)
    for row in rows.tolist():
        frame = int(frames[row])
        camera = cameras.at(frame)
        if camera is None or not 0 <= frame - poses.first_frame < len(poses.boxes):
            continue
        feet = boxes.feet(poses.boxes[frame - poses.first_frame])
        for slot in np.flatnonzero(feet[:, 1] < cameras.height - EDGE_PIXELS).tolist():
            x, y = to_ground(camera, feet[slot]).round(2).tolist()
            if np.isfinite(x):
                seconds = round(float(time[row]), 3)
                cells = frame, seconds, name(seconds, side_of(slot), partner_of(poses, frame, slot)), x, y
                yield dict(zip(COLUMNS, cells, strict=True))
