"""Link sightings into people, by where they can have run to and by what they wear."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rallyflow.players.clothes import OTHER_CLOTHES, SAME_CLOTHES, colour_distance
from rallyflow.players.sighting import Sighting

MAX_PEOPLE = 8
TOP_SPEED = 3.5
"""Statures a second: 6 m/s."""
PACE_WINDOW = 0.9
"""Seconds."""
MIN_PART = 3
"""Sightings that a path needs before it is joined to another for its places alone."""
MAX_LEAP_COST = 4.0
"""In sightings' worth: what it costs to reappear anywhere, as someone does who has left the picture."""


@dataclass(frozen=True)
class Person:
    sightings: Sequence[Sighting]

    def series(self, name: str) -> np.ndarray:
        return np.array([getattr(seen, name) for seen in self.sightings])

    def usual(self, name: str) -> float:
        return float(np.median(self.series(name).astype(float)))

    @cached_property
    def colours(self) -> np.ndarray:
        return self.series("colours")

    def colour_distance(self, colours: np.ndarray) -> float:
        """From the nearest few of the ways this person has looked: front and back, in sun and in shade."""
        return float(np.sort(colour_distance(self.colours, colours))[len(self.colours) // 7])

    @cached_property
    def sizes(self) -> np.ndarray:
        """Statures, free of the camera's zoom."""
        return self.series("stature") * self.series("zoom")

    @property
    def reach(self) -> float:
        """Metres from the hips to a wrist, in a swing if there is any."""
        return float(np.quantile(self.series("reach"), 0.9))

    @property
    def stance(self) -> float:
        """Metres between the feet, when they are set wide."""
        return float(np.quantile(self.series("stance"), 0.8))

    @property
    def pace(self) -> float:
        """Statures a second, in the quicker stretches of about a second: over that long, a reading's jitter is lost."""
        times, places = self.series("time"), self.series("place")
        later = np.searchsorted(times, times + PACE_WINDOW).clip(max=len(times) - 1)
        speeds = np.linalg.norm(places[later] - places, axis=1) / np.maximum(times[later] - times, PACE_WINDOW)
        return float(np.quantile(speeds, 0.7) / np.median(self.sizes))


def link_people(sightings: Sequence[Sighting]) -> list[Person]:
    """The best path through the sightings is one person, the best through the rest another, and so on."""
    people: list[Person] = []
    everyone = Person(sightings)
    if not sightings:
        return people
    costs = _link_costs(everyone)
    worth = everyone.series("evidence").clip(0, 0.6) / 0.6 * (0.4 + 0.6 * everyone.series("moving"))
    colours, free = everyone.series("colours"), np.ones(len(sightings), bool)
    while free.any() and len(people) < MAX_PEOPLE:
        path = _best_path(np.where(free, worth, -np.inf), costs)
        # Step by step a path can slide from one person to the next, so it is found again, held to its usual clothes.
        strange = _strangeness(colours, np.median(colours[path], axis=0))
        path = _best_path(np.where(free, worth - strange, -np.inf), costs)
        people.append(Person([sightings[index] for index in path]))
        free[path] = False
    return _merge_parts(people)


def _merge_parts(parts: list[Person]) -> list[Person]:
    """A shirt with two colours makes two paths. They are one person if never seen together, and always close."""
    people: list[Person] = []
    for part in parts:
        index = next((index for index, person in enumerate(people) if _is_part(part, person)), None)
        if index is None:
            people.append(part)
        else:
            people[index] = Person(sorted([*people[index].sightings, *part.sightings], key=lambda seen: seen.time))
    return people


def _is_part(part: Person, person: Person) -> bool:
    apart = np.abs(part.series("time")[:, None] - person.series("time"))
    nearest, elapsed = apart.argmin(axis=1), apart.min(axis=1)
    if len(part.sightings) < MIN_PART or not elapsed.all():
        return False
    leaps = _leap_costs(
        elapsed, part.series("place") - person.series("place")[nearest], part.sizes, person.sizes[nearest]
    )
    return bool(np.minimum(leaps, MAX_LEAP_COST).mean() < 0.5 and part.series("moving").mean() > 0.5)


def _link_costs(everyone: Person) -> np.ndarray:
    """[later, earlier]: how hard it is to believe that two sightings are of one person."""
    times, places, sizes = everyone.series("time"), everyone.series("place"), everyone.sizes
    colours = everyone.series("colours")
    costs = np.full((len(times), len(times)), np.inf, np.float32)
    for later, count in enumerate(np.searchsorted(times, times)):
        elapsed = times[later] - times[:count]
        leap = _leap_costs(elapsed, places[:count] - places[later], sizes[:count], sizes[later])
        leap = np.minimum(leap, MAX_LEAP_COST * np.maximum(1, 2 / elapsed))
        costs[later, :count] = leap + 0.5 * _strangeness(colours[:count], colours[later])
    return costs


def _leap_costs(elapsed: np.ndarray, moves: np.ndarray, sizes: np.ndarray, other_sizes: np.ndarray) -> np.ndarray:
    """Small for a move and a change of size that a runner can make in that time; steep beyond."""
    speed = np.linalg.norm(moves, axis=1) / np.sqrt(sizes * other_sizes) / (0.3 + TOP_SPEED * np.minimum(elapsed, 0.7))
    growth = np.log(other_sizes / sizes) / (0.3 + 0.15 * np.minimum(elapsed, 1))
    return speed**4 + 0.3 * speed**2 + growth**4


def _strangeness(colours: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """0 for the same clothes, passing 1 where they are plainly others."""
    return np.maximum(colour_distance(colours, usual) - SAME_CLOTHES, 0) / (OTHER_CLOTHES - SAME_CLOTHES)


def _best_path(worth: np.ndarray, costs: np.ndarray) -> list[int]:
    """The sightings, in order of time, whose worth less the costs of their links is greatest."""
    totals, before = worth.copy(), np.full(len(worth), -1)
    for later in np.flatnonzero(np.isfinite(worth)):
        gains = totals - costs[later]
        if gains.max() > 0:
            before[later] = gains.argmax()
            totals[later] += gains.max()
    path = [int(totals.argmax())]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return path[::-1]
