"""Which tracklets may be players, and at which end: from where they stand on the court, or by a guess without one."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.geometry.camera import Camera
from rallyflow.players.poses import FAR, NEAR
from rallyflow.players.tracklets import Tracklet
from rallyflow.skeletons.keypoint_names import BLAZEPOSE_HEIGHT

NET_ZONE = 3.0
"""Metres from the net within which a person's end is in doubt. They change ends by passing through all of it."""

# With no court.
OFFSETS = (4.5, 9.0)
"""Metres from the camera's line of sight within which a player mostly stays, and from which nobody plays."""
MIN_OPPONENT_DISTANCE = 5.0
"""Metres that lie between opponents most of the time. A longer lens than the guessed one only adds to it."""
LONE_FAR_HEIGHT = 0.17
"""A lone player who is smaller than this share of the picture's shorter side is at the far end."""


@dataclass(frozen=True)
class Candidate:
    """A person for as long as they stay at one end."""

    tracklet: Tracklet
    end: int
    """NEAR or FAR."""
    fit: float
    """From 0 to 1: how well their size and place suit a player."""
    person: int
    """The same for the candidates that one tracklet gives."""

    @property
    def activity(self) -> np.ndarray:
        """(detections,) from 0 to 1: a player stands where players do, and moves."""
        return self.fit * self.tracklet.foreground_shares


def find_candidates(tracklets: list[Tracklet], width: int, height: int) -> list[Candidate]:
    """The candidates among a window's tracklets, by the court if it is seen at most of their detections."""
    tracklets = [tracklet for tracklet in tracklets if len(tracklet) > 1]  # One detection may be any pattern.
    is_placed = [detection.place is not None for tracklet in tracklets for detection in tracklet.detections]
    if not is_placed:
        return []
    if np.mean(is_placed) < 0.5:
        return _without_court(tracklets, Camera.uncalibrated(width, height))
    return [candidate for person, tracklet in enumerate(tracklets) for candidate in _on_court(tracklet, person)]


def _on_court(tracklet: Tracklet, person: int) -> list[Candidate]:
    """One candidate for each stay on a side of the net."""
    placed = [(one.time, one.place[1], one.fit) for one in tracklet.detections if one.place is not None]
    if not placed:
        return []
    times, along, fits = np.transpose(placed)
    along = median_filter(along, size=3, mode="mirror")
    is_sure = np.abs(along) >= min(NET_ZONE, np.abs(along).max())
    is_far = np.interp(tracklet.times, times[is_sure], np.sign(along[is_sure])) > 0
    fits = np.interp(tracklet.times, times, fits)
    stays = np.split(np.arange(len(tracklet)), np.flatnonzero(np.diff(is_far)) + 1)
    return [
        Candidate(Tracklet(tracklet.detections[a : b + 1]), FAR if is_far[a] else NEAR, fits[a : b + 1].mean(), person)
        for a, b in (stay[[0, -1]] for stay in stays)
    ]


def _without_court(tracklets: list[Tracklet], camera: Camera) -> list[Candidate]:
    """Players are whole in the picture and near its middle. The two most active who are far apart are opponents.

    Anybody else is at the far end if they mostly face the camera. A person's own height is the ruler.
    """
    heights = np.array([np.median(tracklet.heights) for tracklet in tracklets])
    offsets = np.array([np.median((one.hips[:, 0] - camera.centre[0]) / one.heights) for one in tracklets])
    places = BLAZEPOSE_HEIGHT * np.column_stack([offsets, camera.focal[1] / heights])
    fits = np.array([np.mean([detection.fit for detection in tracklet.detections]) for tracklet in tracklets])
    movement = np.array([tracklet.foreground_shares.sum() for tracklet in tracklets])
    # In a side view the most conspicuous person is far from the middle, and the court reaches at least as far.
    widening = max(abs(places[np.argmax(fits * movement * heights), 0]) / OFFSETS[0], 1)
    fits *= np.interp(np.abs(places[:, 0]) / widening, OFFSETS, (1, 0))

    ends = [FAR if np.mean([one.faces_camera for one in each.detections]) >= 0.5 else NEAR for each in tracklets]
    best = int(np.argmax(fits * movement))
    is_apart = np.linalg.norm(places - places[best], axis=1) >= MIN_OPPONENT_DISTANCE
    ends[best] = FAR if heights[best] < LONE_FAR_HEIGHT * min(camera.width, camera.height) else NEAR
    if (fits * movement * is_apart).any():
        pair = best, int(np.argmax(fits * movement * is_apart))
        far, near = sorted(pair, key=lambda index: np.median(tracklets[index].stabilised_feet[:, 1]))
        ends[far], ends[near] = FAR, NEAR
    ends = [end if apart else ends[best] for end, apart in zip(ends, is_apart, strict=True)]
    return [Candidate(tracklet, ends[person], fits[person], person) for person, tracklet in enumerate(tracklets)]
