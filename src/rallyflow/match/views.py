"""Tell live play from the close-ups and replays of an edited video, by how much of the court each picture shows."""

from collections.abc import Sequence

import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event, Events
from rallyflow.events.rallies import group_runs
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

WIDE = 0.85
"""The share of the court that a camera shot must show to be live play, relative to the clip's widest shot.

A replay's camera follows the ball or a player, and live play is shown whole.
"""
STEADY = 0.1
"""The largest change in the visible share of the court for which a camera counts as steady, following nobody."""
SAME_PLACE = 2.0
"""Metres from the position of the main, widest camera within which a camera counts as the same one."""
_GROUND = np.mgrid[-1:1:5j, -1:1:9j, 0:0:1j].reshape(3, -1).T * (HALF_WIDTH["singles"], HALF_LENGTH, 0)


def live_events(events: Events, cameras: CourtCameras, cuts: Sequence[int]) -> list[Event]:
    """The hits and bounces of live play: those filmed in a wide or steady shot, or from the main camera's position.

    In a video with no cut, all are live.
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
    """(events, 3) the camera's position in metres at each hit or bounce; NaN where no court is seen."""
    return np.array([camera.position if (camera := cameras.at(event.frame)) else [np.nan] * 3 for event in run])


def _is_from(places: np.ndarray, others: np.ndarray) -> bool:
    """Whether most of the camera positions `places` lie near one of the camera positions `others`."""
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
