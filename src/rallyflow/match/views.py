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
_GROUND = np.mgrid[-1:1:5j, -1:1:9j, 0:0:1j].reshape(3, -1).T * (HALF_WIDTH["singles"], HALF_LENGTH, 0)


def live_events(events: Events, cameras: CourtCameras, cuts: Sequence[int]) -> list[Event]:
    """The runs of events that are seen in a wide view, or in a steady one. A video with no cut has no other."""
    if not cuts or not events.events:
        return list(events.events)
    runs = group_runs(events, cuts)
    shown = [np.array([_share_shown(cameras, event.frame) for event in run]) for run in runs]
    widest = max(np.median(shares) for shares in shown)
    return [event for run, shares in zip(runs, shown, strict=True) if _is_live(shares, widest) for event in run]


def _is_live(shares: np.ndarray, widest: float) -> bool:
    is_steady = len(shares) > 1 and np.ptp(shares) < min(STEADY, shares.min())
    return bool(is_steady or np.median(shares) > WIDE * widest)


def _share_shown(cameras: CourtCameras, frame: int) -> float:
    camera = cameras.at(frame)
    if camera is None:
        return 0.0
    pixels = camera.project(_GROUND)
    return float(((pixels >= 0) & (pixels < (cameras.width, cameras.height))).all(axis=1).mean())
