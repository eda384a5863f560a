"""Spend a few readings of the pose model on each key frame's movers, to find which of them are people."""

from collections import deque
from dataclasses import replace
from itertools import chain

import numpy as np

from rallyflow.geometry.boxes import heights
from rallyflow.players.body import LEAN_SHARE, Body, Crop, Reader, side_for
from rallyflow.players.movers import find_movers, trunk_of
from rallyflow.video.reader import Frame

TRIES = (4, 2)
"""Movers read in a key frame: first as they come, then from what is left when the people found are taken away."""
MAX_MOVERS = 20
WORTH_A_SECOND_LOOK, STILL_THERE, PERSON = 0.14, 0.2, 0.3
"""The evidence at which a crop is read again, keeps somebody who was just seen, and shows somebody afresh."""
MIN_SIDE, MIN_SIDE_SHARE = 34, 0.07
"""The smallest crop, in pixels and as a share of the picture's shorter side. A smaller mover is part of somebody."""
MEMORY_KEYS = 5
"""Key frames for which people, and crops that held nobody, are remembered."""
PART_OF_BODY = 1.6
"""A mover that was no person at its own size is at times tried this much larger: perhaps only the trunk moves."""


class Scout:
    """Give it one shot's key frames in order."""

    def __init__(self, read: Reader) -> None:
        self._read = read
        self._people: deque[list[Body]] = deque(maxlen=MEMORY_KEYS)
        self._misses: deque[list[Crop]] = deque(maxlen=MEMORY_KEYS)
        self._looks = 0

    def look(self, frame: Frame, mask: np.ndarray) -> list[Body]:
        """The distinct people among the movers of `mask`."""
        image, scale = frame.rgb(), frame.size[0] / mask.shape[1]
        people: list[Body] = []
        tried: list[Crop] = []
        for tries in TRIES:
            movers = _mover_crops(_without(people, mask, scale), frame.size)
            crops = self._rank([crop for crop in movers if not _is_leftover(crop, people)], tried, people)[:tries]
            tried += crops
            crops = [crop.seen_past(people) for crop in crops]
            for body in sorted(self._read_fitted(image, crops), key=lambda body: -body.evidence):
                needed = STILL_THERE if any(map(body.resembles, chain(*self._people))) else PERSON
                if body.evidence >= needed and not any(map(body.coincides, people)):
                    people.append(body)
        self._looks += 1
        self._people.appendleft(people)
        self._misses.appendleft([crop for crop in tried if not any(_holds(crop, body.crop()) for body in people)])
        return people

    def _rank(self, movers: list[Crop], tried: list[Crop], found: list[Body]) -> list[Crop]:
        """People seen lately come first. Movers that failed lately come last, so that a crowd cannot take every try."""
        known = [body.crop() for body in chain(*self._people) if not any(map(body.resembles, found))]
        ranked: list[tuple[int, Crop]] = []
        for mover in movers:
            if usual := next((usual for usual in known if _holds(usual, mover)), None):
                failures, crop = -1, usual if mover.side < usual.side / 2 else replace(mover, side=usual.side)
            else:
                failures = sum(_holds(miss, mover) for miss in chain(*self._misses))
                crop = replace(mover, side=mover.side * PART_OF_BODY) if failures and self._looks % 3 == 0 else mover
            if not any(map(crop.is_like, chain(tried, (other for _, other in ranked)))):
                ranked.append((failures, crop))
        return [crop for _, crop in sorted(ranked, key=lambda pair: pair[0])]

    def _read_fitted(self, image: np.ndarray, crops: list[Crop]) -> list[Body]:
        """Read rough crops, and again where one turns out to fit its body badly or leaves doubt."""
        bodies, refits = [], []
        for crop, body in zip(crops, self._read(image, crops), strict=True):
            fitted = crop.is_like(body.crop())
            if fitted:
                bodies.append(body)
            if body.evidence >= WORTH_A_SECOND_LOOK and not (fitted and body.evidence >= PERSON):
                refits.append(replace(body.crop(), mirrored=True, behind=crop.behind))
        return bodies + self._read(image, refits)


def _mover_crops(mask: np.ndarray, size: tuple[int, int]) -> list[Crop]:
    scale, least = size[0] / mask.shape[1], max(MIN_SIDE, MIN_SIDE_SHARE * min(size))
    crops = []
    for box in find_movers(mask)[:MAX_MOVERS]:
        hips, lean = trunk_of(mask, box)
        crops.append(Crop(scale * hips, max(side_for(scale * float(heights(box))), least), LEAN_SHARE * lean))
    return crops


def _is_leftover(mover: Crop, people: list[Body]) -> bool:
    """Whether this is the rim or the shadow of somebody found. One who is further off would be small and high."""
    return any(
        _holds(body.crop(), mover) and (mover.side > 0.6 * body.crop().side or mover.centre[1] > body.hips[1])
        for body in people
    )


def _holds(crop: Crop, mover: Crop) -> bool:
    """Whether a mover could be all or part of a person who fills the crop."""
    inside = (np.abs(mover.centre - crop.centre) < crop.side * np.array([0.3, 0.45])).all()
    return bool(inside and mover.side < 2 * crop.side)


def _without(people: list[Body], mask: np.ndarray, scale: float) -> np.ndarray:
    """Painting out a near player frees the far one, whose outline often touches theirs."""
    rest = mask.copy()
    for body in people:
        body.paint(rest, np.eye(2, 3) / scale, (0,))
    return rest
