"""Where to look for one player in each frame, and whether what is read there is that player."""

from dataclasses import replace

import numpy as np

from rallyflow.players.body import Body, Crop, side_for
from rallyflow.players.clothes import OTHER_CLOTHES, colour_distance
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
        self._seen_at = self._searched_at = -np.inf
        self.stature, self._velocity = 0.0, np.zeros(2)
        self._plan: list[Crop] = []
        self._turn = 0

    def next_crop(self, time: float, readings: list[Body]) -> Crop | None:
        """Where to look after these readings of this frame; None when one is good, or the ideas have run out."""
        if not readings:
            self._plan = self._crops(time)
        elif (body := readings[-1]).evidence >= self._good and self.accepts(body, time):
            return None
        elif len(readings) == 1 and body.evidence >= WORTH_A_SECOND_LOOK and self._could_be(body, time):
            self._plan[1:2] = [replace(body.crop(), side=self._plan[0].side, mirrored=True)]
        return self._plan[len(readings)] if len(readings) < len(self._plan) else None

    def accepts(self, body: Body, time: float) -> bool:
        needed = STILL_THERE if self._recent(time) else PERSON
        return body.evidence >= needed and self._could_be(body, time)

    def update(self, body: Body, time: float) -> None:
        elapsed, last = time - self._seen_at, self._recent(time)
        if last is None:
            self.stature, self._velocity = body.stature, np.zeros(2)
        else:
            weight = elapsed / (elapsed + SETTLING)
            self.stature += weight * (body.stature - self.stature)
            self._velocity += weight * ((body.hips - last.hips) / elapsed - self._velocity)
        self._last, self._seen_at = body, time

    def _recent(self, time: float) -> Body | None:
        return self._last if time - self._seen_at <= MEMORY else None

    def _could_be(self, body: Body, time: float) -> bool:
        hips, stature, unsighted = self._route(time)
        growth, strangeness = abs(np.log(body.stature / stature)), self._person.colour_distance(body.colours)
        if last := self._recent(time):
            growth = _if_gradual(growth, abs(np.log(body.stature / self.stature)))
            strangeness = _if_gradual(strangeness, float(colour_distance(body.colours, last.colours)))
        return bool(
            np.hypot(*(body.hips - hips)) <= stature * (LEASH + TOP_SPEED * unsighted)
            and growth < np.log(MAX_GROWTH)
            and strangeness < OTHER_CLOTHES
        )

    def _crops(self, time: float) -> list[Crop]:
        """The likeliest first."""
        hips, stature, unsighted = self._route(time)
        sighted = Crop(hips, side_for(stature))
        if last := self._recent(time):
            ahead = last.hips + self._velocity * (time - self._seen_at)
            crop = replace(last.crop(self.stature), centre=ahead)
            return [crop, sighted if unsighted <= KEY_INTERVAL else replace(crop, lean=0.0), self._lunging(crop)]
        if unsighted <= KEY_INTERVAL:
            return [sighted, self._lunging(sighted)]
        return self._search(time, sighted) if time - self._searched_at >= SEARCH_INTERVAL else []

    def _lunging(self, crop: Crop) -> Crop:
        """To the left and the right by turns."""
        self._turn += 1
        return replace(crop, lean=crop.lean + LUNGE * (-1) ** self._turn)

    def _search(self, time: float, between: Crop) -> list[Crop]:
        """Who is not sighted stands still: by turns where they will next move, where they last were, and between."""
        self._searched_at, self._turn = time, self._turn + 1
        coming = min(int(np.searchsorted(self._times, time)), len(self._times) - 1)
        places = [Crop(self._hips[coming], side_for(self._statures[coming])), between]
        if self._last is not None:
            places.append(self._last.crop(self.stature))
        return [places[self._turn % len(places)]]

    def _route(self, time: float) -> tuple[np.ndarray, float, float]:
        """Hips and stature between the sightings, and the seconds to the nearest of them."""
        hips = np.array([np.interp(time, self._times, axis) for axis in self._hips.T])
        return hips, float(np.interp(time, self._times, self._statures)), float(np.abs(self._times - time).min())


def _if_gradual(from_sightings: float, from_last: float) -> float:
    """A difference from the sightings counts for as little as half if the player was like this a moment ago.

    Between sightings they may run right up to the camera, or turn a side of their shirt that was not seen before.
    """
    return min(from_sightings, (from_sightings + from_last) / 2)
