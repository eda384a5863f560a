"""Bounces and hits, found or annotated."""

from dataclasses import dataclass, field, replace
from typing import Literal

Label = Literal["B", "H"]
Spans = tuple[tuple[float, float], ...]
"""Stretches of a clip, each as its start and its end in seconds."""
End = Literal["near", "far"]
Outcome = Literal["in", "out", "net", "let"]
LABEL_NAMES: dict[Label, str] = {"B": "bounce", "H": "hit"}


@dataclass(frozen=True)
class Event:
    frame: int
    """The event's frame, by the video's own numbers from 0."""
    time: float
    """The event's time, in seconds since the video's first frame."""
    label: Label
    x: float | None = None
    """The ball's x at the event, in pixels from the left of the upright video."""
    y: float | None = None
    """The ball's y at the event, in pixels from the top of the upright video."""
    player: str | None = None
    """Who hit: "near" or "far", and "near2" or "far2" for their partners in doubles."""
    confidence: float | None = None
    evidence: dict[str, float | bool | str | None] = field(default_factory=dict)
    """The measurements behind a detector's decision on the event, by name; None where one was unreadable."""
    tag: str | None = None
    """An annotator's word, such as "serve" or "dead", by which scoring can leave the event out."""
    stroke: str | None = None
    """The kind of hit, in lower case, such as "forehand" or "volley"."""
    outcome: Outcome | None = None
    """The user's call of the ball after a hit: in, out, net or let."""


@dataclass(frozen=True)
class PointNote:
    """The user's corrections to one point of a match, such as its winner or the score. What is left open is None."""

    time: float
    """The time in seconds of any moment within the point of a match that a user's note is about."""
    winner_end: End | None = None
    is_point: bool | None = None
    """True where the user says that a point is decided here, and False where what seems a point is none."""
    changed_ends: bool | None = None
    """Whether the players changed ends between the point before and this one."""
    score: str | None = None
    """The game's score before the point, the server's first, as points.csv writes it."""
    games: tuple[int, int] | None = None
    """The games of the set before the point, the server's first."""
    set: int | None = None


@dataclass(frozen=True)
class Events:
    """A clip's events in order of time, with the rate that their frame numbers count in."""

    fps: float
    events: tuple[Event, ...]
    spans: Spans | None = None
    """The stretches of the clip that were annotated, in seconds; None for the whole clip."""
    points: tuple[PointNote, ...] = ()
    """The user's notes on points, which count outside the annotated spans too."""

    def in_frames(self, first: int, last: int) -> "Events":
        """The events from one frame to another, both included."""
        return replace(self, events=tuple(event for event in self.events if first <= event.frame <= last))

    def covers(self, time: float) -> bool:
        """Whether a time lies in one of the annotated spans."""
        return self.spans is None or any(start <= time <= end for start, end in self.spans)
