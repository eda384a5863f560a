"""The ball's track and the players around one rally, against which hypotheses about its events are fitted."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.corrections import ANNOTATIONS, Play
from rallyflow.events.event import Event
from rallyflow.events.flight.contact_hypotheses import Shot, explain, explain_opening
from rallyflow.events.flight.contacts import Contact
from rallyflow.events.flight.hitters import Hitter, find_hitters, side_named
from rallyflow.events.flight.observations import Observations
from rallyflow.events.flight.tosses import Toss, find_tosses
from rallyflow.events.flight.trajectory import Trajectory
from rallyflow.events.rallies import follows_bounce
from rallyflow.players.poses import PlayerPoses

EVENT_SD_S = 0.02
"""The least standard deviation of an event's time about the true contact's, in seconds."""
EVENT_SD_FRAMES = 0.6
"""The standard deviation of an event's time about the true contact's, in frames, if more than EVENT_SD_S."""
GUESS_SD_S = 0.06
"""The standard deviation in seconds of the time of a hit that is inferred from the flight, and not detected."""
GAP_SHARE = 0.6
"""The timing error of an event in a gap of the ball's track, as a share of its time from the nearest detection."""
LONGEST_GAP_S = 0.5
"""Seconds from the nearest ball detection beyond which an event's timing error stops growing."""
TOSS_REACH_S = 0.4
"""Seconds from the end of a toss within which a hit is its serve. The toss times it better than a detector does."""
UNSEEN_SERVE_S = 0.2
"""Seconds after a serve within which, if the ball is seen again, its flight times the serve and not the toss."""
USUAL_NOISE = 0.6
"""The error of a ball detection with which a shot's hypotheses are compared, as a share of `court.pixel_error`."""
SUPPOSED = "supposed"
"""The tag of a hit that is inferred from the ball's flight, and that no detector has marked."""


@dataclass
class Scene:
    track: BallTrack
    cameras: CourtCameras
    poses: PlayerPoses | None
    pixel_error: float
    start: float
    """The time in seconds from which the ball's detections belong to this rally."""
    end: float
    """The time in seconds up to which the ball's detections belong to this rally."""
    time_sds: Mapping[int, float]
    """By frame, the standard deviation in seconds that a decoder gives a hit's time."""
    play: Play | None = None
    """The events with the user's corrections, if given: no fitted path may then contradict those."""
    _paths: dict[tuple, Trajectory | None] = field(default_factory=dict, init=False)
    _hitters: dict[tuple, dict[int, Hitter]] = field(default_factory=dict, init=False)

    @cached_property
    def seen(self) -> Observations:
        return Observations.of(self.track, self.cameras).between(self.start, self.end)

    @cached_property
    def tosses(self) -> list[Toss]:
        return list(find_tosses(self.track, self.cameras))

    @property
    def noise(self) -> float:
        return USUAL_NOISE * self.pixel_error

    def is_said(self, event: Event) -> bool:
        """Whether an event is one of the user's annotations, which a fitted path must then respect."""
        return self.play is not None and self.play.sources.get((event.frame, event.label)) == ANNOTATIONS

    def hitters(self, hit: Event) -> dict[int, Hitter]:
        if (key := (hit.frame, hit.x, hit.y)) not in self._hitters:
            self._hitters[key] = find_hitters(hit, self.track, self.cameras, self.poses)
        return self._hitters[key]

    def explain(self, rally: Sequence[Event]) -> list[Trajectory | None]:
        """The ball's best credible 3D path after each hit of a rally, each fitted alone. Fits are cached."""
        hits = [event for event in rally if event.label == "H"]
        bounces = [event for event in rally if event.label == "B"]
        times, paths = [bounce.time for bounce in bounces], []
        for hit, reply in zip(hits, [*hits[1:], None], strict=False):
            stop = reply.time if reply else self.end
            between = bounces[bisect_right(times, hit.time) : bisect_right(times, stop)]
            opens = hit is hits[0] and not follows_bounce(hit, rally)
            key = (
                hit.time,
                hit.player,
                hit.tag,
                hit is hits[0],
                opens,
                stop,
                reply and reply.tag,
                *(each.time for each in between),
            )
            if key not in self._paths:
                shot = Shot(
                    hit=self._contacts(hit, "opening" if opens else "stroke"),
                    bounces=tuple(bounce.time for bounce in between),
                    reply=self._contacts(reply, "stroke") if reply else None,
                    end=stop,
                    time_sd=self._event_sd,
                    bounce_sds=tuple(map(self._time_sd, between)),
                    side=side_named(hit),
                    opens=opens,
                    is_side_sure=bool(side_named(hit))
                    and (self.is_said(hit) or hit.tag == SUPPOSED or (opens and self._is_tossed(hit))),
                    is_bounce_sure=bool(between) and self.is_said(between[0]),
                )
                self._paths[key] = (explain_opening if hit is hits[0] else explain)(shot, self.seen, self.noise)
            paths.append(self._paths[key])
        return paths

    @property
    def _event_sd(self) -> float:
        return max(EVENT_SD_S, EVENT_SD_FRAMES / self.track.fps)

    def _time_sd(self, event: Event) -> float:
        """The standard deviation of an event's time in seconds. It is larger in a gap of the ball's track."""
        unseen = np.abs(self.seen.time - event.time).min(initial=LONGEST_GAP_S) - 1 / self.track.fps
        doubt = max(
            GAP_SHARE * unseen,
            GUESS_SD_S * (event.tag == SUPPOSED),
            self.time_sds.get(event.frame, 0) * (event.label == "H"),
        )
        return float(np.hypot(self._event_sd, 0 if self.is_said(event) else doubt))

    def _is_tossed(self, hit: Event) -> bool:
        """Whether a server's toss, at the hitter's end of the court, leads up to a hit."""
        return any(each.side == side_named(hit) and abs(each.struck - hit.time) < TOSS_REACH_S for each in self.tosses)

    def _times_by_toss(self, hit: Event) -> Iterator[float]:
        """The time in seconds of a serve as its toss gives it, where the ball is not seen to leave the racket."""
        for _, _, struck in self.tosses:
            is_near = -TOSS_REACH_S < struck - hit.time < 1.5 / self.track.fps
            if is_near and not len(self.seen.between(struck, struck + UNSEEN_SERVE_S)):
                yield struck

    def _contacts(self, hit: Event, place: str) -> dict[int, Contact]:
        """By side of the net (1 far, -1 near), the prior for a hit's contact if it was made there."""
        time, time_sd = hit.time, self._time_sd(hit)
        if place == "opening" and not self.is_said(hit) and hit.evidence.get("heard_after") is None:
            time, time_sd = next(((each, self._event_sd) for each in self._times_by_toss(hit)), (time, time_sd))
        stances = {side: hitter.stance for side, hitter in self.hitters(hit).items()}
        return {
            side: replace(Contact.expected("hit", side, time, time_sd, place), stance=stances.get(side))
            for side in (-1, 1)
        }
