"""The second pass over a video: pose the selected players when they are due, from crops that move with them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.players.blazepose import BlazePose
from rallyflow.players.detector import KEY_INTERVAL
from rallyflow.players.landmarks import (
    MIN_CONFIDENCE,
    MIN_CONFIDENCE_KNOWN,
    MIN_CONFIDENCE_RETRY,
    OTHER_CLOTHES,
    Crop,
    Landmarks,
    colour_distance,
    crop_side,
)
from rallyflow.players.poses import SLOTS
from rallyflow.players.schedule import Schedule
from rallyflow.players.selection import Selection
from rallyflow.players.tracklets import TOP_SPEED, Tracklet
from rallyflow.video.reader import Frame

GOOD_CONFIDENCE_SHARE = 0.65
"""The share of a player's median confidence from which no other crop is tried."""
MAX_AGE = 0.3
"""Seconds without a pose for which a player is sought where they were heading. After that they are lost."""
SEARCH_INTERVAL = 0.1
"""Seconds between tries for a player who is lost and has no detection about now."""
TROUBLE_S = 0.15
"""After a first crop gave a poor pose, for which a player is posed in every frame."""
GATE = 0.4
"""Body heights by which the hips may differ from a detection in the same frame."""
MAX_HEIGHT_RATIO = 1.5
"""A person this many times larger or smaller than expected is somebody else, or a false pose."""
SMOOTHING_TIME = 0.1
"""Seconds over which the player's height and velocity are averaged."""
LUNGE_LEAN = np.radians(25)
"""Radians by which a crop is turned to either side after a poor pose, in case the player lunges."""
LUNGE_SPEED = 0.5
"""Body heights a second across the picture, from which a player may lean that way by twice as much."""


def track_players(
    frames: Iterable[Frame], schedule: Schedule, selections: list[Selection], model: BlazePose
) -> Iterator[dict[int, Landmarks | None]]:
    """Each frame's landmarks, for the slots that are due in it: None for one in which nobody is found.

    `frames` are all those of the selections. Each selection starts afresh.
    """
    frames, timeline = iter(frames), schedule.timeline
    for selection in selections:
        trackers = {slot: PersonTracker(tracklet) for slot, tracklet in selection.players.items()}
        posed: dict[int, Landmarks] = {}
        is_current = False  # Whether everybody has been posed in this very picture, which a copy repeats.
        for frame in islice(frames, len(selection.frames)):
            row = frame.index - timeline.first_frame
            is_current &= bool(timeline.is_copy[row])
            is_tick = schedule.is_tick(row) or frame.index in (selection.frames[0], selection.frames[-1])
            due = {slot: each for slot, each in trackers.items() if is_tick or each.is_urgent(schedule, row)}
            if due and not is_current:
                time = float(timeline.time[row])
                others = {slot: landmarks for slot, landmarks in posed.items() if slot not in due}
                found = _assign(_predict_candidates(frame.rgb(), time, due, posed, model), due, time)
                for slot, landmarks in found.items():
                    trackers[slot].update(landmarks, time)
                posed, is_current = others | found, len(found) == len(trackers)
            yield {slot: posed.get(slot) for slot in (range(len(SLOTS)) if is_tick else due)}


class PersonTracker:
    """Where to look for one player in each frame, and whether what is found there is that player.

    It predicts from the frames so far, and checks against the tracklet, which also knows where the player will be.
    """

    def __init__(self, tracklet: Tracklet) -> None:
        self.height = 0.0
        """The smoothed body height in pixels."""
        self._velocity = np.zeros(2)
        self._last: Landmarks | None = None
        self._last_time = -np.inf
        self._tracklet = tracklet
        self._tracklet_heights = median_filter(tracklet.heights, size=3, mode="nearest")
        self._good_confidence = GOOD_CONFIDENCE_SHARE * float(np.median(tracklet.confidences))
        self._planned_crops: list[Crop] = []
        self._search_time = -np.inf
        self._trouble_time = -np.inf
        self._turn = 0

    def is_urgent(self, schedule: Schedule, row: int) -> bool:
        """Whether the player cannot wait for the next tick: they are at the ball, or hard to follow just now."""
        time = float(schedule.timeline.time[row])
        if (recent := self._recent_pose(time)) is None:
            return self._time_to_detection(time) <= KEY_INTERVAL
        return time - self._trouble_time < TROUBLE_S or schedule.is_at_ball(row, recent.hips, self.height)

    def next_crop(self, time: float, candidates: list[Landmarks]) -> Crop | None:
        """The crop to try after those that gave these candidates in this frame; None if one is good or none is left."""
        if not candidates:
            self._planned_crops = self._plan_crops(time)
        else:
            latest = candidates[-1]
            if latest.confidence >= self._good_confidence and self.accepts(latest, time):
                return None
            self._trouble_time = time
            if len(candidates) == 1 and latest.confidence >= MIN_CONFIDENCE_RETRY and self._matches(latest, time):
                refitted = replace(latest.crop(), side=self._planned_crops[0].side, mirrored=True)
                self._planned_crops[1:2] = [refitted]
        untried = self._planned_crops[len(candidates) :]
        return untried[0] if untried else None

    def accepts(self, candidate: Landmarks, time: float) -> bool:
        """Whether a candidate is a person, and is this player."""
        needed = MIN_CONFIDENCE_KNOWN if self._recent_pose(time) else MIN_CONFIDENCE
        return candidate.confidence >= needed and self._matches(candidate, time)

    def update(self, landmarks: Landmarks, time: float) -> None:
        """Take these landmarks as the player's at this time."""
        if recent := self._recent_pose(time):
            elapsed = time - self._last_time
            weight = elapsed / (elapsed + SMOOTHING_TIME)
            self.height += weight * (landmarks.height - self.height)
            self._velocity += weight * ((landmarks.hips - recent.hips) / elapsed - self._velocity)
        else:
            self.height = landmarks.height
            self._velocity = np.zeros(2)
        self._last = landmarks
        self._last_time = time

    def _recent_pose(self, time: float) -> Landmarks | None:
        """The player's last landmarks, unless they are lost."""
        return self._last if time - self._last_time <= MAX_AGE else None

    def _matches(self, candidate: Landmarks, time: float) -> bool:
        """Whether a candidate has this player's position, height and clothes."""
        hips, height = self._interpolate_tracklet(time)
        max_distance = height * (GATE + TOP_SPEED * self._time_to_detection(time))
        height_change = abs(np.log(candidate.height / height))
        colour_change = self._tracklet.colour_distance(candidate.colours)
        if recent := self._recent_pose(time):
            height_change = _discount_gradual(height_change, abs(np.log(candidate.height / self.height)))
            colour_change = _discount_gradual(colour_change, float(colour_distance(candidate.colours, recent.colours)))
        return bool(
            np.hypot(*(candidate.hips - hips)) <= max_distance
            and height_change < np.log(MAX_HEIGHT_RATIO)
            and colour_change < OTHER_CLOTHES
        )

    def _plan_crops(self, time: float) -> list[Crop]:
        """The crops to try in this frame, the likeliest first."""
        hips, height = self._interpolate_tracklet(time)
        on_tracklet = Crop(hips, crop_side(height))
        is_detected = self._time_to_detection(time) <= KEY_INTERVAL
        if recent := self._recent_pose(time):
            centre = recent.hips + self._velocity * (time - self._last_time)
            predicted = replace(recent.crop(self.height), centre=centre)
            second = on_tracklet if is_detected else replace(predicted, lean=0.0)
            crops = [predicted, second, self._lunge_crop(predicted)]
            if abs(self._velocity[0]) > LUNGE_SPEED * self.height:
                crops.append(replace(predicted, lean=np.sign(self._velocity[0]) * 2 * LUNGE_LEAN))
            return crops
        if is_detected:
            return [on_tracklet, self._lunge_crop(on_tracklet)]
        if time - self._search_time >= SEARCH_INTERVAL:
            return [self._search_crop(time, on_tracklet)]
        return []

    def _lunge_crop(self, crop: Crop) -> Crop:
        """The crop turned to the left and to the right in turn."""
        self._turn += 1
        return replace(crop, lean=crop.lean + LUNGE_LEAN * (-1) ** self._turn)

    def _search_crop(self, time: float, on_tracklet: Crop) -> Crop:
        """In turn, a crop at the next detection, between detections and at the last pose.

        A player with no detection is standing still, so they are likely to be at one of these.
        """
        self._search_time = time
        self._turn += 1
        coming = min(int(np.searchsorted(self._tracklet.times, time)), len(self._tracklet) - 1)
        crops = [Crop(self._tracklet.hips[coming], crop_side(self._tracklet_heights[coming])), on_tracklet]
        if self._last is not None:
            crops.append(self._last.crop(self.height))
        return crops[self._turn % len(crops)]

    def _interpolate_tracklet(self, time: float) -> tuple[np.ndarray, float]:
        """The (2,) hips and the body height in pixels, between the detections before and after."""
        times = self._tracklet.times
        hips = np.array([np.interp(time, times, axis) for axis in self._tracklet.hips.T])
        return hips, float(np.interp(time, times, self._tracklet_heights))

    def _time_to_detection(self, time: float) -> float:
        """Seconds to the nearest detection, before or after."""
        return float(np.abs(self._tracklet.times - time).min())


def _predict_candidates(
    image: np.ndarray, time: float, trackers: dict[int, PersonTracker], previous: dict[int, Landmarks], model: BlazePose
) -> dict[int, list[Landmarks]]:
    """The landmarks in every crop that each slot's tracker asks for. In rounds, to run the slots side by side."""
    candidates: dict[int, list[Landmarks]] = {slot: [] for slot in trackers}
    searching = list(trackers)
    while searching:
        crops = {}
        for slot in searching:
            if crop := trackers[slot].next_crop(time, candidates[slot]):
                crops[slot] = crop.with_occluders(person for other, person in previous.items() if other != slot)
        for slot, landmarks in zip(crops, model.predict(image, list(crops.values())), strict=True):
            candidates[slot].append(landmarks)
        searching = list(crops)
    return candidates


def _assign(
    candidates: dict[int, list[Landmarks]], trackers: dict[int, PersonTracker], time: float
) -> dict[int, Landmarks]:
    """Each slot's best accepted candidate. A person found by two slots goes to the nearer, who hides the other."""
    posed: dict[int, Landmarks] = {}
    for slot in sorted(trackers, key=lambda slot: -trackers[slot].height):
        free = [candidate for candidate in candidates[slot] if not any(map(candidate.is_duplicate, posed.values()))]
        accepted = [candidate for candidate in free if trackers[slot].accepts(candidate, time)]
        if accepted:
            posed[slot] = max(accepted, key=lambda candidate: candidate.confidence)
    return posed


def _discount_gradual(from_tracklet: float, from_recent_pose: float) -> float:
    """A difference from the tracklet, lessened by up to half if the player looked like this a moment ago.

    Between detections they may run right up to the camera, or turn a side of their shirt that was not seen before.
    """
    return min(from_tracklet, (from_tracklet + from_recent_pose) / 2)
