"""Propose the tennis strokes that the detector may have missed. The match decoder tells which were made."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rallyflow.events.clock import Clock
from rallyflow.events.flight.flights import Landing
from rallyflow.match.courses import QUICKEST_S, REBOUND_S, SLOWEST_S, USUAL_REPLY_S
from rallyflow.match.cues import AT_THE_NET
from rallyflow.match.evidence import INFERRED, Stroke
from rallyflow.shots.calls import BOXES, Fate, fate_of, is_positive
from rallyflow.shots.files import ShotRow, landing_cells
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

MISSED = 0.03
"""The share of the strokes that a detector misses."""
UNSEEN = 0.2
"""The share of the strokes missed by a detector whose bounce is missed too."""
SHOWN = 0.25
"""The factor on the odds of a missed reply, where a bounce with no hit follows a shot as soon as a reply's would."""
FLIGHT_S = 0.7
"""The typical seconds from a groundstroke to its bounce."""
SERVE_FLIGHT_S = 0.42
"""The typical seconds from a serve to its bounce."""
RUN_OFF = 4.0
"""Metres outside the court beyond which a bounce is not taken for the landing of a shot."""


class Bounce(NamedTuple):
    landing: Landing
    frame: int
    confidence: float
    is_seen: bool
    """Whether the ball was detected at a bounce, or the user marked it. In a track's gap a detector only guesses."""


def with_missed_strokes(
    strokes: Sequence[Stroke],
    bounces: Sequence[Bounce],
    clock: Clock,
    view: Callable[[int], tuple[float, float]],
    is_reviewed: Callable[[float], bool],
) -> list[Stroke]:
    """A clip's strokes, with those that a bounce with no hit or the order of play suggests were missed.

    None is added in a span that the user has reviewed.
    """

    def stroke_at(time: float, side: int, near: int, **facts: object) -> Iterator[Stroke]:
        frame = clock.frame_at(time)
        if view(near)[0] <= time < view(near)[1] and not is_reviewed(time):
            time = round(clock.time_of(frame), 3)
            row = ShotRow(frame=frame, time=time, source=INFERRED)
            usual = Stroke(
                row=row,
                side=side,
                odds=MISSED * UNSEEN,
                serve=0.0,
                fate=Fate(),
                decided=time,
                view=view(near),
                follows_pause=False,
            )
            yield replace(usual, **facts)  # type: ignore[arg-type]

    found = list(strokes)
    owned = {stroke.row.bounce_frame for stroke in strokes}
    for bounce in bounces:
        index = bisect_left(found, bounce.landing.time, key=lambda stroke: stroke.time)
        before = found[index - 1] if index and found[index - 1].view == view(bounce.frame) else None
        if bounce.is_seen and bounce.frame not in owned and (origin := _origin(bounce, before)):
            time, side, serve = origin
            share = SHOWN if before and time - before.decided < USUAL_REPLY_S else MISSED
            confidence = min(bounce.confidence, 0.98)
            for stroke in stroke_at(time, side, bounce.frame, odds=share * confidence / (1 - confidence), serve=serve):
                found.insert(index, _landed(stroke, bounce.landing, bounce.frame))
    added: list[Stroke] = []
    for before, stroke, after in zip([None, *found], found, [*found[1:], None], strict=False):
        if stroke.side and stroke.serve < 0.5 and (before is None or stroke.time - before.time > SLOWEST_S):
            time = stroke.time - SERVE_FLIGHT_S - REBOUND_S
            added += stroke_at(
                time, -stroke.side, stroke.row.frame, serve=1.0, from_right=0.1 + 0.8 * stroke.from_right
            )
        if stroke.side and (reply := _reply_time(stroke, after)):
            added += stroke_at(reply, -stroke.side, stroke.row.frame)
    return sorted([*found, *added], key=lambda stroke: stroke.time)


def _origin(bounce: Bounce, before: Stroke | None) -> tuple[float, int, float] | None:
    """The time and end of the missed stroke that a bounce with no hit suggests, and its probability of being a serve.

    None for a ball that bounces on, drops from the net or lies beside the court.
    """
    (x, y), time = bounce.landing.place.tolist(), bounce.landing.time
    side = -1 if y > 0 else 1
    if abs(x) > HALF_WIDTH["doubles"] + RUN_OFF or abs(y) > HALF_LENGTH + RUN_OFF:
        return None
    if before is None or time - before.decided > SLOWEST_S:
        is_short = is_positive((8.0 - abs(y)) / max(float(bounce.landing.sd[1]), 0.3))
        return time - (SERVE_FLIGHT_S if is_short > 0.5 else FLIGHT_S), side, 0.8 * is_short
    if before.side == side or abs(y) < AT_THE_NET or time - before.decided < 2 * QUICKEST_S:
        return None
    return max(time - FLIGHT_S, (before.decided + time) / 2 - 0.1), side, 0.0


def _landed(stroke: Stroke, landing: Landing, frame: int) -> Stroke:
    fate = fate_of(stroke.side, None, landing)
    deuce, ad = (fate.inside[box] + 0.1 for box in BOXES)
    row = replace(stroke.row, **landing_cells(landing, frame))
    return replace(stroke, row=row, fate=fate, decided=round(landing.time, 3), from_right=deuce / (deuce + ad))


def _reply_time(stroke: Stroke, after: Stroke | None) -> float | None:
    """The time in seconds at which the opponent would have returned a shot whose reply was not detected."""
    time = stroke.decided + REBOUND_S if stroke.decided > stroke.time else stroke.time + USUAL_REPLY_S
    if after is None or after.time - time > SLOWEST_S:
        return time
    if after.side != stroke.side:
        return None
    time = min(time, (stroke.time + after.time) / 2 + 0.2, after.time - QUICKEST_S)
    return time if time - stroke.time >= QUICKEST_S else None
