"""All that a match is decoded from, and the file that stores it. Sides are 1 at the far end and -1 at the near one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from rallyflow.shots.calls import Fate
from rallyflow.shots.files import ShotRow
from rallyflow.tennis import Lines

INFERRED = "inferred"
"""The `source` of a stroke that no event marks, but that the ball or the order of play shows."""


@dataclass(frozen=True, kw_only=True)
class Stroke:
    """Something that may be a stroke in play, as the picture and the sound show it without the rules."""

    row: ShotRow
    """The stroke's measurements. Its `stroke` and `outcome` are the user's, and its `player` a name they gave."""
    side: int
    """The hitter's side: 1 at the far end, -1 at the near one, and 0 if it is not known."""
    odds: float
    """How many times likelier the evidence is if a racket met the ball here than if none did."""
    serve: float
    """The probability that the stroke is a serve, by its toss and its place."""
    from_right: float = 0.5
    """The probability that the hitter stands to their right of the centre mark, as for a serve to the deuce court."""
    fate: Fate
    late: float = 0.0
    """The probability that the ball had bounced twice before the stroke."""
    decided: float
    """The time in seconds at which the ball met the net or landed; the hit's own if neither was seen."""
    second_bounce: float | None = None
    """The time in seconds at which the ball would bounce a second time."""
    view: tuple[float, float]
    """The times in seconds of the cuts, or the clip's ends, on either side of the stroke."""
    follows_pause: bool
    """Whether a cut or a pause separates the stroke from the one before."""
    partner: int | None = None
    """Which of an end's two players hit, in doubles: 0 or 1."""
    is_swapped: bool | None = None
    """Whether, by their looks, those who began at the near end are now at the far one."""
    swing: tuple[tuple[float, ...], ...] | None = None
    """(HANDS, KINDS) the log likelihood of the hitter's poses, for each hand and kind of stroke."""
    lift: tuple[float, float] | None = None
    """The lift coefficient of topspin, and its standard error."""

    @property
    def time(self) -> float:
        return self.row.time


@dataclass(frozen=True)
class Evidence:
    """A clip's possible strokes in order of time."""

    strokes: tuple[Stroke, ...] = ()
    has_court: bool = False
    """Whether the clip shows a court. Without one, the strokes are grouped into rallies and no more."""
    lines: Lines | None = None
    """Singles or doubles lines, by the number of players who are posed; None if nobody is."""
    fps: float = 30.0

    def save(self, path: Path) -> None:
        path.write_bytes(TypeAdapter(Evidence).dump_json(self, exclude_defaults=True))

    @classmethod
    def load(cls, path: Path) -> Self:
        return TypeAdapter(cls).validate_json(path.read_bytes())
