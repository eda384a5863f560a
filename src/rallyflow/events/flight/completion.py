"""Correct a rally's events by the ball's 3D flights: add a missed hit, move a mistimed one, drop one that is the net.

An edit is tried only where the events leave the ball unexplained, and is kept only if it explains clearly more.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from rallyflow.events.clock import Clock
from rallyflow.events.corrections import SAME_EVENT_S
from rallyflow.events.event import Event
from rallyflow.events.flight.contact_hypotheses import MIN_POINTS, path_cost, turns
from rallyflow.events.flight.hitters import side_named
from rallyflow.events.flight.scene import SUPPOSED, Scene
from rallyflow.events.flight.trajectory import Trajectory

UNEXPLAINED_COST = 3.0
"""The negative log-likelihood of a ball detection that lies on no fitted path. One that does costs 1.1 on average."""
EDIT_COST = 8.0
"""The negative log-odds that an event detector has missed a hit, or made one up."""
MOVED_S = 0.6
"""Seconds within which a hit that is inferred from the ball's flight replaces a detected one from the same end."""
FLIGHTS_S = (0.4, 0.8)
"""Seconds before its bounce at which a missed hit is sought: the usual flight of a serve, and of a drive."""
LONGEST_S = 2.0
"""The most seconds from a missed hit to the event that follows it."""
SOONEST_S = 0.1
"""The least seconds from a missed hit to the events on either side of it."""
NET_REACH = (4.5, 1.3)
"""Metres from the net, and above the ground, within which a detected volley may be the ball meeting the net."""
CORD_COST = -3.0
"""The negative log-odds that a low hit near the net is the net itself, if no player is seen in reach of it."""
HIGHEST_SERVE = 1.5
"""The most metres by which a rally's first shot may clear the net, if its hit is only inferred from the flight."""


def complete(rally: Sequence[Event], scene: Scene) -> list[Event]:
    """A rally's events, edited to best explain the ball's detections. A hit that is added has the tag SUPPOSED."""
    events = list(rally)
    for event in rally:
        if event in events and (trials := list(_edits(events, event, scene))):
            gains = [
                _gain(scene.explain(trial)) - cost if _is_sound(trial, scene) else -np.inf for trial, cost in trials
            ]
            if max(gains) > _gain(scene.explain(events)):
                events = _timed(trials[gains.index(max(gains))][0], scene)
    return events


def _is_sound(events: list[Event], scene: Scene) -> bool:
    """Whether each inferred hit of a rally has a whole, plausible flight from about its time, and not only a part."""
    hits = [event for event in events if event.label == "H"]
    for hit, path in zip(hits, scene.explain(events), strict=True):
        if hit.tag == SUPPOSED:
            if path is None or abs(path.knots[0, 0] - hit.time) > MOVED_S / 3 or len(path.seen) < MIN_POINTS:
                return False
            if path.knots[0, 0] < scene.start:
                return False
            clearance, ending = path.arcs.net_clearance[0, 0], path.contacts[1].kind
            if ending == "open" or (hit is hits[0] and (ending == "hit" or not clearance < HIGHEST_SERVE)):
                return False
    return True


def _gain(paths: Sequence[Trajectory | None]) -> float:
    return sum(UNEXPLAINED_COST * len(path.seen) - path_cost(path) for path in paths if path)


def _edits(events: list[Event], event: Event, scene: Scene) -> Iterator[tuple[list[Event], float]]:
    """Alternative event lists for a rally, with a hit added or dropped at one event, each with the edit's cost."""
    hits = [each for each in events if each.label == "H"]
    paths = dict(zip((hit.frame for hit in hits), scene.explain(events), strict=True))
    before = next((hit for hit in reversed(hits) if hit.time < event.time), None)
    led = paths[before.frame] if before else None
    if event.label == "H" and led and not scene.is_said(event) and _ends_at_net(led):
        is_reached = -led.contacts[0].side in scene.hitters(event)
        yield [each for each in events if each is not event], EDIT_COST if is_reached else CORD_COST
    if led and _reaches(led, event):
        return
    own = paths[event.frame] if event.label == "H" else None
    if event.label == "H" and (
        own is None or own.contacts[0].is_serve or (before and _side(before, led) != _side(event, own))
    ):
        return
    sides = [-_side(event, own)] if own else [-side] if before and led and (side := _side(before, led)) else [-1, 1]
    for time in _guesses(events, event, led, scene):
        for side in sides:
            kept = [each for each in events if not _is_moved(each, time, side, paths, scene)]
            if not any(time - SOONEST_S < each.time < event.time for each in kept if each.label == "H"):
                yield sorted([*kept, _supposed(time, side, scene)], key=lambda each: each.time), EDIT_COST


def _ends_at_net(path: Trajectory) -> bool:
    _, _, y, z = path.knots[1, :4]
    return path.contacts[1].kind == "net" or (
        path.contacts[1].kind == "hit" and abs(y) < NET_REACH[0] and z < NET_REACH[1]
    )


def _reaches(path: Trajectory, event: Event) -> bool:
    """Whether a ball's fitted path explains an event: it has a contact then, or the ball met the net and is dead."""
    contacts = zip(path.contacts, path.knots[:, 0], strict=True)
    return any(
        each.kind == "net" or (each.kind != "open" and abs(time - event.time) < SAME_EVENT_S) for each, time in contacts
    )


def _side(hit: Event, path: Trajectory | None) -> int:
    return path.contacts[0].side if path else side_named(hit)


def _guesses(events: list[Event], event: Event, led: Trajectory | None, scene: Scene) -> Iterator[float]:
    """The times in seconds at which a missed hit may have sent the ball to an event."""
    last = next((each for each in reversed(events) if each.time < event.time and each.label == "B"), None)
    if event.label == "H" and last and event.time - last.time < 1 and not (led and _reaches(led, last)):
        return  # A missed hit before that bounce was already sought.
    first = max(scene.start, event.time - LONGEST_S, led.knots[1, 0] if led else last.time if last else -np.inf)
    first = max([first, *(struck - SOONEST_S for _, _, struck in scene.tosses if struck < event.time)])
    seen = scene.seen.between(first, event.time - SOONEST_S)
    if len(scene.seen.between(first, event.time + 0.35)) < MIN_POINTS + 2:
        return
    gap = max(pairwise([first, *seen.time.tolist()]), key=lambda pair: pair[1] - pair[0], default=(0, 0))
    guesses = [*(event.time - seconds for seconds in FLIGHTS_S), *turns(seen), gap[1] - scene.track.fps**-1]
    tried: list[float] = []
    for time in guesses:
        is_new = all(abs(time - each) > SOONEST_S / 2 for each in tried)
        if (
            is_new
            and first + SOONEST_S / 2 < time < event.time - SOONEST_S
            and not (scene.play and scene.play.annotated.covers(time))
        ):
            tried.append(time)
            yield time


def _is_moved(hit: Event, time: float, side: int, paths: dict[int, Trajectory | None], scene: Scene) -> bool:
    is_near = hit.label == "H" and abs(hit.time - time) < MOVED_S and side_named(hit) != -side
    return (
        is_near
        and not scene.is_said(hit)
        and (not (path := paths[hit.frame]) or path.contacts[0].side != side_named(hit))
    )


def _supposed(time: float, side: int, scene: Scene) -> Event:
    frame = Clock(scene.track.fps, scene.track.time, scene.track.first_frame).frame_at(time)
    return Event(frame, time, "H", player="far" if side > 0 else "near", tag=SUPPOSED)


def _timed(events: list[Event], scene: Scene) -> list[Event]:
    """A rally's events, with each inferred hit moved to the time of its fitted flight, unless that fits worse."""
    paths = iter(scene.explain(events))
    timed = []
    for event in events:
        path = next(paths) if event.label == "H" else None
        timed.append(_supposed(path.knots[0, 0], side_named(event), scene) if path and event.tag == SUPPOSED else event)
    timed.sort(key=lambda event: event.time)
    return timed if _gain(scene.explain(timed)) > _gain(scene.explain(events)) - EDIT_COST / 2 else events
