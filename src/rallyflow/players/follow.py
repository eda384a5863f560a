"""The second pass: follow one player from frame to frame, held to the places where the survey saw them."""

from collections.abc import Iterable, Iterator

import numpy as np

from rallyflow.players.body import CROP_STATURES, Body, Crop, colour_distance
from rallyflow.players.people import OTHER_CLOTHES, TOP_SPEED, Person
from rallyflow.players.survey import KEY_INTERVAL, PERSON, Reader
from rallyflow.video.frame import Frame

STILL_THERE = 0.25
"""The evidence that keeps a player who was there a moment ago. To be found afresh takes that of a PERSON."""
MEMORY = 0.2
"""Seconds for which a lost player is sought where they were heading."""
SEARCH_INTERVAL = 0.15
"""Seconds between tries for a player who is lost and was not sighted about now."""
LEASH = 0.4
"""Statures by which the hips may differ from a sighting in the same frame."""
MAX_GROWTH = 1.5
"""A body this many times larger or smaller than expected is somebody else, or a misreading."""
SETTLING = 0.1
"""Seconds over which the player's size and speed are averaged."""


def follow_players(
    frames: Iterable[tuple[Frame, bool]], cast: dict[int, Person], read: Reader
) -> Iterator[dict[int, Body]]:
    """Each frame's bodies by slot. A frame comes with whether it is a copy of the one before."""
    followers = {slot: Follower(person) for slot, person in cast.items()}
    bodies: dict[int, Body] = {}
    for frame, repeat in frames:
        if followers and not (repeat and bodies):
            bodies = _find(frame, followers, read)
        yield bodies


def _find(frame: Frame, followers: dict[int, "Follower"], read: Reader) -> dict[int, Body]:
    image, found = frame.rgb(), {}
    waiting = {slot: follower.crops(frame.time) for slot, follower in followers.items()}
    while waiting := {slot: crops for slot, crops in waiting.items() if crops and slot not in found}:
        bodies = read(image, [crops.pop(0) for crops in waiting.values()])
        for slot, body in sorted(
            zip(waiting, bodies, strict=True), key=lambda pair: followers[pair[0]].strangeness(pair[1])
        ):
            if followers[slot].accepts(body, frame.time) and not any(map(body.coincides, found.values())):
                found[slot] = body
    for slot, body in found.items():
        followers[slot].update(body, frame.time)
    return found


class Follower:
    def __init__(self, person: Person) -> None:
        self.person = person
        self._times, self._hips = person.series("time"), person.series("hips")
        statures = np.pad(person.series("stature"), 1, mode="edge")
        self._statures = np.median(np.lib.stride_tricks.sliding_window_view(statures, 3), axis=1)
        self._last: Body | None = None
        self._seen_at = self._tried_at = -np.inf
        self._stature, self._velocity, self._tries = 0.0, np.zeros(2), 0

    def crops(self, time: float) -> list[Crop]:
        """Where to look in this frame, the likeliest place first."""
        hips, stature, unsighted = self._route(time)
        crops = []
        if self._last is not None and time - self._seen_at <= MEMORY:
            ahead = self._last.hips + self._velocity * (time - self._seen_at)
            crops.append(Crop(ahead, self._last.crop(self._stature).side))
        if unsighted <= KEY_INTERVAL:
            crops.append(Crop(hips, CROP_STATURES * stature))
        elif not crops and time - self._tried_at >= SEARCH_INTERVAL:
            crops.append(self._search(time))
        return crops

    def accepts(self, body: Body, time: float) -> bool:
        hips, stature, unsighted = self._route(time)
        following = time - self._seen_at <= MEMORY
        growth = body.stature / (self._stature if following and unsighted > KEY_INTERVAL else stature)
        return bool(
            body.evidence >= (STILL_THERE if following else PERSON)
            and np.hypot(*(body.hips - hips)) <= stature * (LEASH + TOP_SPEED * unsighted)
            and 1 / MAX_GROWTH < growth < MAX_GROWTH
            and self.strangeness(body) < OTHER_CLOTHES * (1.3 if following else 1)
        )

    def strangeness(self, body: Body) -> float:
        return float(colour_distance(body.colours, self.person.colours))

    def update(self, body: Body, time: float) -> None:
        elapsed = time - self._seen_at
        if self._last is None or elapsed > MEMORY:
            self._stature, self._velocity = body.stature, np.zeros(2)
        else:
            weight = elapsed / (elapsed + SETTLING)
            self._stature += weight * (body.stature - self._stature)
            self._velocity += weight * ((body.hips - self._last.hips) / elapsed - self._velocity)
        self._last, self._seen_at = body, time

    def _route(self, time: float) -> tuple[np.ndarray, float, float]:
        """Hips and stature between the sightings, and the seconds to the nearest of them."""
        hips = np.array([np.interp(time, self._times, axis) for axis in self._hips.T])
        return hips, float(np.interp(time, self._times, self._statures)), float(np.abs(self._times - time).min())

    def _search(self, time: float) -> Crop:
        """Who is not sighted stands still: by turns where they will next move, and where they last were."""
        self._tried_at, self._tries = time, self._tries + 1
        coming = min(int(np.searchsorted(self._times, time)), len(self._times) - 1)
        if self._last is not None and self._tries % 2:
            return self._last.crop(self._stature)
        return Crop(self._hips[coming], CROP_STATURES * self._statures[coming])
