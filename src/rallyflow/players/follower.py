"""Where to look for one player in each frame, and whether what is read there is that player."""

from dataclasses import replace

import numpy as np

from rallyflow.players.body import CROP_STATURES, OTHER_CLOTHES, Body, Crop, colour_distance
from rallyflow.players.people import TOP_SPEED, Person
from rallyflow.players.scout import PERSON, STILL_THERE, WORTH_A_SECOND_LOOK
from rallyflow.players.survey import KEY_INTERVAL

GOOD_ENOUGH = 0.65
"""With this share of a player's usual evidence, no other crop is tried."""
MEMORY = 0.3
"""Seconds for which a lost player is sought where they were heading."""
SEARCH_INTERVAL = 0.1
"""Seconds between tries for a player who is lost and was not sighted about now."""
LEASH = 0.4
"""Statures by which the hips may differ from a sighting in the same frame."""
MAX_GROWTH = 1.5
"""A body this many times larger or smaller than expected is somebody else, or a misreading."""
SETTLING = 0.1
"""Seconds over which the player's size and speed are averaged."""
LUNGE = np.radians(25)
"""The lean that is tried to either side when a reading is poor. The model needs the trunk roughly upright."""


class Follower:
    """One player's place, speed and size, from the frames so far and from the sightings before and after."""

    def __init__(self, person: Person) -> None:
        self._person = person
        self._times, self._hips = person.series("time"), person.series("hips")
        statures = np.pad(person.series("stature"), 1, mode="edge")
        self._statures = np.median(np.lib.stride_tricks.sliding_window_view(statures, 3), axis=1)
        self._good = GOOD_ENOUGH * float(np.median(person.series("evidence")))
        self._last: Body | None = None
        self._seen_at = self._tried_at = -np.inf
        self.stature, self._velocity, self._tries = 0.0, np.zeros(2), 0

    def next_crop(self, time: float, readings: list[Body]) -> Crop | None:
        """Where to look after these readings of this frame; None when one is good, or the ideas have run out."""
        if any(body.evidence >= self._good and self.accepts(body, time) for body in readings):
            return None
        crops = self._crops(time)
        if (
            readings
            and crops
            and (best := max(readings, key=lambda body: body.evidence)).evidence >= WORTH_A_SECOND_LOOK
        ):
            crops[1:2] = [replace(best.crop(), side=crops[0].side, mirrored=True)]
        self._tried_at = time if crops else self._tried_at
        self._tries += bool(crops) and not readings
        return crops[len(readings)] if len(readings) < len(crops) else None

    def accepts(self, body: Body, time: float) -> bool:
        hips, stature, unsighted = self._route(time)
        following = time - self._seen_at <= MEMORY
        growth = body.stature / (self.stature if following and unsighted > KEY_INTERVAL else stature)
        return bool(
            body.evidence >= (STILL_THERE if following else PERSON)
            and np.hypot(*(body.hips - hips)) <= stature * (LEASH + TOP_SPEED * unsighted)
            and 1 / MAX_GROWTH < growth < MAX_GROWTH
            and self._strangeness(body, time) < OTHER_CLOTHES
        )

    def _strangeness(self, body: Body, time: float) -> float:
        """How unlike the player's clothes these are. As they turn, a shirt may show a side not sighted before."""
        distance = self._person.colour_distance(body.colours)
        if self._last is not None and time - self._seen_at <= MEMORY:
            return min(distance, (distance + float(colour_distance(body.colours, self._last.colours))) / 2)
        return distance

    def update(self, body: Body, time: float) -> None:
        elapsed = time - self._seen_at
        if self._last is None or elapsed > MEMORY:
            self.stature, self._velocity = body.stature, np.zeros(2)
        else:
            weight = elapsed / (elapsed + SETTLING)
            self.stature += weight * (body.stature - self.stature)
            self._velocity += weight * ((body.hips - self._last.hips) / elapsed - self._velocity)
        self._last, self._seen_at = body, time

    def _crops(self, time: float) -> list[Crop]:
        """The likeliest first."""
        hips, stature, unsighted = self._route(time)
        sighted = Crop(hips, CROP_STATURES * stature)
        lean = LUNGE * (-1) ** self._tries
        if self._last is not None and time - self._seen_at <= MEMORY:
            ahead = self._last.hips + self._velocity * (time - self._seen_at)
            crop = replace(self._last.crop(self.stature), centre=ahead)
            other = sighted if unsighted <= KEY_INTERVAL else replace(crop, lean=0.0)
            return [crop, replace(crop, lean=crop.lean + lean), other]
        if unsighted <= KEY_INTERVAL:
            return [sighted, replace(sighted, lean=lean)]
        if 0 < time - self._tried_at < SEARCH_INTERVAL:
            return []
        # Who is not sighted stands still: by turns where they will next move, where they last were, and between.
        coming = min(int(np.searchsorted(self._times, time)), len(self._times) - 1)
        places = [Crop(self._hips[coming], CROP_STATURES * self._statures[coming]), sighted]
        places += [] if self._last is None else [self._last.crop(self.stature)]
        return [places[self._tries % len(places)]]

    def _route(self, time: float) -> tuple[np.ndarray, float, float]:
        """Hips and stature between the sightings, and the seconds to the nearest of them."""
        hips = np.array([np.interp(time, self._times, axis) for axis in self._hips.T])
        return hips, float(np.interp(time, self._times, self._statures)), float(np.abs(self._times - time).min())
