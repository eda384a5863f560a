"""Tell live play from the close-ups and replays of an edited video, by how much of the court each picture shows."""

from collections.abc import Sequence

import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event, Events
from rallyflow.events.rallies import group_runs
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

WIDE = 0.85
"""The share of what the clip's widest views show of the court, from which a view is wide. A replay's camera follows the
ball or a player, and live play is shown whole."""
STEADY = 0.1
"""The change in the share of the court shown, within which a camera follows nobody."""
SAME_PLACE = 2.0
"""Metres within which a camera is the one of the widest view, however it is turned."""
_GROUND = np.mgrid[-1:1:5j, -1:1:9j, 0:0:1j].reshape(3, -1).T * (HALF_WIDTH["singles"], HALF_LENGTH, 0)


def live_events(events: Events, cameras: CourtCameras, cuts: Sequence[int]) -> list[Event]:
    """The runs of events that are seen in a wide view, in a steady one, or from the same place.

    A video with no cut has no other.
    """
    if not cuts or not events.events:
        return list(events.events)
    runs = group_runs(events, cuts)
    shown = [np.array([_share_shown(cameras, event.frame) for event in run]) for run in runs]
    places = [_places(cameras, run) for run in runs]
    widest = max(range(len(runs)), key=lambda index: (np.median(shown[index]), len(runs[index])))
    return [
        event
        for run, shares, place in zip(runs, shown, places, strict=True)
        if _is_live(shares, np.median(shown[widest])) or _is_from(place, places[widest])
        for event in run
    ]


def _places(cameras: CourtCameras, run: Sequence[Event]) -> np.ndarray:
    """(events, 3) where the camera is; NaN where no court is seen."""
    return np.array([camera.position if (camera := cameras.at(event.frame)) else [np.nan] * 3 for event in run])


def _is_from(places: np.ndarray, others: np.ndarray) -> bool:
    """Whether most of a run's pictures are taken from where one of the others was."""
    is_near = np.linalg.norm(places[:, None] - others, axis=2) < SAME_PLACE
    return bool(is_near.any(axis=1).mean() > 0.5)


def _is_live(shares: np.ndarray, widest: float) -> bool:
    is_steady = len(shares) > 1 and np.ptp(shares) < min(STEADY, shares.min())
    return bool(is_steady or np.median(shares) > WIDE * widest)


def _share_shown(cameras: CourtCameras, frame: int) -> float:
    camera = cameras.at(frame)
    if camera is None:
        return 0.0
    pixels = camera.project(_GROUND)
    return float(((pixels >= 0) & (pixels < (cameras.width, cameras.height))).all(axis=1).mean())
