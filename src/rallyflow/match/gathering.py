"""Gather a clip's candidate strokes for the match decoder: each hit with its flight, bounce and hitter's swing."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.clock import Clock
from rallyflow.events.corrections import ANNOTATIONS, SAME_EVENT_S, Play
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.completion import MOVED_S
from rallyflow.events.flight.flights import Flight, Flights, Landing
from rallyflow.events.flight.hitters import (
    ball_pixel,
    is_seen,
    partner_of,
    person_in,
    side_named,
    side_of,
    slots_in_reach,
)
from rallyflow.events.rallies import group_rallies, is_marked_serve
from rallyflow.match import cues
from rallyflow.match.evidence import INFERRED, Evidence, Stroke
from rallyflow.match.missed import Bounce, with_missed_strokes
from rallyflow.match.points import ENDS
from rallyflow.match.views import live_events
from rallyflow.players.poses import FAR, NEAR, NOBODY, SINGLES_SLOTS, SLOT_NAMES, PlayerPoses, end_of
from rallyflow.shots.bounces import SAME_BOUNCE_S, locate_bounce
from rallyflow.shots.calls import fate_of
from rallyflow.shots.files import ShotRow, flight_cells, landing_cells
from rallyflow.shots.strokes import Hit, swing_likelihoods
from rallyflow.tennis import Lines

NO_PLAY_TAGS = ("dead", "replay", "toss")
"""The tags with which an annotator marks a hit or bounce that is no part of the play."""
PAUSE_S = 4.0
"""Seconds without a hit or bounce after which the next stroke begins another rally."""
LONGEST_FLIGHT_S = 3.5


def gather_evidence(
    play: Play,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    flights: Flights,
    settings: CourtSettings,
) -> Evidence:
    """The candidate tennis strokes of a clip, from its hits and bounces and the ball `flights` fitted to them."""
    has_court = bool(cameras and cameras.seen.any())
    clip = _Clip(play, track, cameras if has_court else None, poses, flights)
    events = clip.in_play()
    hits = [event for event in events if event.label == "H"]
    bounces = [
        clip.bounce(event, landing)
        for event in events
        if cameras and event.label == "B" and (landing := locate_bounce(event, track, cameras, settings.pixel_error))
    ]
    strokes, seen_hits = zip(*clip.strokes(hits, bounces), strict=True) if hits else ((), ())
    swings = swing_likelihoods(seen_hits, poses, play.events.fps)
    found = [_with_swing(stroke, swing) for stroke, swing in zip(strokes, swings, strict=True)]
    if not has_court:
        firsts = {next(e.frame for e in rally if e.label == "H") for rally in clip.rallies()}
        found = [replace(stroke, follows_pause=stroke.row.frame in firsts) for stroke in found]
        return Evidence(tuple(found), False, _lines(poses), play.events.fps)
    found = with_missed_strokes(cues.doubt_answers(found), bounces, clip.clock, clip.view, play.annotated.covers)
    return Evidence(tuple(_with_pauses(found)), True, _lines(poses), play.events.fps)


def _with_swing(stroke: Stroke, swing: np.ndarray | None) -> Stroke:
    return stroke if swing is None else replace(stroke, swing=tuple(map(tuple, swing.round(3).tolist())))


def _with_pauses(strokes: Sequence[Stroke]) -> Iterator[Stroke]:
    last, view = -math.inf, None
    for stroke in strokes:
        yield replace(stroke, follows_pause=stroke.time - last > PAUSE_S or stroke.view != view)
        last, view = max(last, stroke.decided if stroke.odds > 1 else stroke.time), stroke.view


def _lines(poses: PlayerPoses | None) -> Lines | None:
    return None if poses is None else "doubles" if poses.boxes.shape[1] > SINGLES_SLOTS else "singles"


@dataclass
class _Clip:
    play: Play
    track: BallTrack | None
    cameras: CourtCameras | None
    poses: PlayerPoses | None
    flights: Flights

    def __post_init__(self) -> None:
        track, fps = self.track, self.play.events.fps
        self.clock = Clock(fps, track.time, track.first_frame) if track else Clock(fps)
        frames = [track.first_frame, *sorted(track.cuts), track.first_frame + len(track)] if track else [0, 2**31]
        self.edges = [round(self.clock.time_of(frame), 3) for frame in frames]
        self.cuts = frames[1:-1]

    def view(self, frame: int) -> tuple[float, float]:
        """The times in seconds of the video's cuts before and after a frame."""
        index = bisect_right(self.cuts, frame)
        return self.edges[index], self.edges[index + 1]

    def in_play(self) -> list[Event]:
        """A clip's hits and bounces in live play, with the hits that only a fitted ball flight shows."""
        marked = [event for event in self.play.events.events if event.tag not in NO_PLAY_TAGS]
        hits = self.with_unmarked([event for event in marked if event.label == "H"])
        hits = hits[:1] + [hit for shot, hit in pairwise(hits) if not self.is_net(shot, hit)]
        events = sorted([*hits, *(event for event in marked if event.label == "B")], key=lambda event: event.frame)
        if self.cameras is None:
            return events
        live = {event.frame for event in live_events(Events(self.clock.fps, tuple(events)), self.cameras, self.cuts)}
        return [event for event in events if event.frame in live or self.is_annotated(event)]

    def is_net(self, shot: Event, hit: Event) -> bool:
        """Whether what a detector took for a hit is the previous shot's ball striking the net."""
        flight = self.flights.by_frame.get(shot.frame)
        if flight is None or hit.frame in self.flights.by_frame or self.is_annotated(hit):
            return False
        return flight.ending == "net" and abs(flight.end[0] - hit.time) < SAME_EVENT_S

    def is_annotated(self, event: Event) -> bool:
        return self.play.sources.get((event.frame, event.label)) == ANNOTATIONS

    def bounce(self, event: Event, landing: Landing) -> Bounce:
        if self.is_annotated(event):
            return Bounce(landing, event.frame, 1.0, is_seen=True)
        return Bounce(
            landing, event.frame, event.confidence or cues.UNSTATED, not self.track or is_seen(event, self.track)
        )

    def rallies(self) -> list[list[Event]]:
        events = tuple(
            event for event in self.play.events.events if event.label == "B" or event.tag not in NO_PLAY_TAGS
        )
        return group_rallies(Events(self.play.events.fps, events), self.cuts)

    def with_unmarked(self, hits: Sequence[Event]) -> list[Event]:
        """A clip's hits, and those that only a ball flight shows. Each of those replaces any mistimed detection."""
        by_frame, reach = {hit.frame: hit for hit in hits}, round(MOVED_S * self.clock.fps)
        for frame, side in self.flights.tosses.items():
            by_frame[frame] = Event(
                frame, self.clock.time_of(frame), "H", player=ENDS[side], confidence=cues.TOSS_ALONE, tag="serve"
            )
        for frame, flight in self.flights.by_frame.items():
            if (frame, "H") not in self.play.sources and frame not in self.flights.tosses:
                near = (
                    by_frame.get(other)
                    for other in range(frame - reach, frame + reach + 1)
                    if other not in self.flights.by_frame
                )
                moved = [
                    hit for hit in near if hit and side_named(hit) * flight.hit[1] >= 0 and not self.is_annotated(hit)
                ]
                confidence = max([cues.UNMARKED, *(by_frame.pop(hit.frame).confidence or 0 for hit in moved)])
                evidence: dict[str, Any] = {"serve": any(map(is_marked_serve, moved))}
                by_frame[frame] = Event(frame, self.clock.time_of(frame), "H", confidence=confidence, evidence=evidence)
        return [by_frame[frame] for frame in sorted(by_frame)]

    def strokes(self, hits: Sequence[Event], bounces: Sequence[Bounce]) -> Iterator[tuple[Stroke, Hit]]:
        times = [bounce.landing.time for bounce in bounces]
        for hit, stop in zip(hits, [*(hit.time for hit in hits[1:]), math.inf], strict=True):
            stop = min(stop + 1e-3, hit.time + LONGEST_FLIGHT_S, self.view(hit.frame)[1])
            yield self._stroke(hit, bounces[bisect_right(times, hit.time) : bisect_left(times, stop)])

    def _stroke(self, hit: Event, bounces: Sequence[Bounce]) -> tuple[Stroke, Hit]:
        flight, pixel = self.flights.by_frame.get(hit.frame), ball_pixel(hit, self.track)
        camera = self.cameras.at(hit.frame) if self.cameras else None
        in_reach = slots_in_reach(self.poses, hit.frame, pixel) if self.poses else []
        slot = _slot(hit, flight, in_reach, self.is_annotated(hit))
        side = 0 if slot is None else side_of(slot)
        landing, frame = self._landing(hit, side, flight, bounces)
        side = side or (0 if landing is None or abs(landing.place[1]) < 2 else -1 if landing.place[1] > 0 else 1)
        source = self.play.sources.get((hit.frame, "H"), INFERRED)
        cells = flight_cells(flight) | landing_cells(landing, frame)
        met_net = flight.end[0] if flight and flight.ending == "net" else hit.time
        person = person_in(self.poses, hit.frame, slot) if self.poses and slot is not None else None
        is_across = landing and (frame, "B") in self.play.sources and -side * landing.place[1] > cues.ACROSS
        odds = cues.odds(hit, bool(flight) + bool(is_across), self._is_unreached(hit, side, in_reach))
        stroke = Stroke(
            row=ShotRow(frame=hit.frame, time=round(hit.time, 3), source=source, **cells),
            side=side,
            odds=cues.SURE if source == ANNOTATIONS else odds,
            serve=cues.serve(is_marked_serve(hit), flight, camera, pixel, side),
            from_right=cues.from_right(flight, camera, pixel, side),
            fate=fate_of(side or 1, flight, landing if side else None),
            decided=round(float(landing.time if landing else met_net), 3),
            second_bounce=cues.second_bounce(flight),
            view=self.view(hit.frame),
            follows_pause=False,
            partner=partner_of(self.poses, hit.frame, slot) if self.poses and slot is not None else None,
            is_swapped=None if person is None or slot is None else end_of(person) != end_of(slot),
            lift=(round(float(flight.start[5]), 3), round(float(flight.start_sd[5]), 3)) if flight else None,
        )
        return stroke, Hit(hit.frame, slot, pixel, camera, flight.hit if flight else None)

    def _landing(
        self, hit: Event, side: int, flight: Flight | None, bounces: Sequence[Bounce]
    ) -> tuple[Landing | None, int | None]:
        """A shot's first bounce and its frame: from its fitted flight, or else the first detected bounce that fits."""
        if flight and (landing := flight.landing):
            marked = (bounce for bounce in bounces if abs(bounce.landing.time - landing.time) <= SAME_BOUNCE_S)
            frame = next((bounce.frame for bounce in marked), self.clock.frame_at(landing.time))
            return landing._replace(time=self.clock.time_of(frame)), frame
        bounces = [bounce for bounce in bounces if bounce.is_seen]
        if bounces and not (flight and flight.ending == "hit") and cues.can_land(hit.time, side, bounces[0].landing):
            return bounces[0].landing, bounces[0].frame
        return None, None

    def _is_unreached(self, hit: Event, side: int, in_reach: list[int]) -> bool:
        """Whether all players at a hit's end of the court have poses, and none is within reach of the ball."""
        if (
            self.poses is None
            or not side
            or not 0 <= (row := hit.frame - self.poses.first_frame) < len(self.poses.boxes)
        ):
            return False
        end = FAR if side > 0 else NEAR
        if not self.track or not is_seen(hit, self.track):
            return False
        distance = hit.evidence.get("contact_distance")
        is_far = distance > cues.REACH if isinstance(distance, float) else end not in map(end_of, in_reach)
        return is_far and bool(np.isfinite(self.poses.boxes[row, end::2]).all())


def _slot(hit: Event, flight: Flight | None, in_reach: list[int], is_annotated: bool) -> int | None:
    """The index of a hit's player in the poses: by the annotator, else the ball's flight, else a detector."""
    stated = [SLOT_NAMES.index((hit.player or "").lower())] if side_named(hit) else []
    if flight is None or (stated and is_annotated):
        return next(iter(stated + in_reach), None)
    end = FAR if flight.hit[1] > 0 else NEAR
    return next((slot for slot in (flight.slot, *stated) if slot != NOBODY and end_of(slot) == end), end)
