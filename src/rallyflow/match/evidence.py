"""The candidate strokes from which a tennis match is decoded, and their file. Side 1 is the far end, -1 the near."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from rallyflow.shots.calls import Fate
from rallyflow.shots.files import ShotRow
from rallyflow.tennis import Lines

INFERRED = "inferred"
"""The `source` of a stroke that no detector found, but that the ball's flight or the order of play implies."""


@dataclass(frozen=True, kw_only=True)
class Stroke:
    """A candidate tennis stroke, with what the picture and the sound show of it before the rules are applied."""

    row: ShotRow
    """A stroke's measurements, as a row of shots.csv. Its `stroke`, `outcome` and `player` are the user's, if any."""
    side: int
    """The hitter's end of the court: 1 for far, -1 for near, and 0 if it is not known."""
    odds: float
    """The likelihood ratio that a racket met the ball at this moment, against that none did."""
    serve: float
    """The probability that a stroke is a serve, given the ball toss and where the ball was struck."""
    from_right: float = 0.5
    """The probability that the hitter stands to their right of the centre mark, as for a serve to the deuce court."""
    fate: Fate
    late: float = 0.0
    """The probability that the ball had bounced twice before the stroke."""
    decided: float
    """The time in seconds at which a shot met the net or landed; that of its hit if neither was seen."""
    second_bounce: float | None = None
    """The time in seconds at which the ball would bounce a second time."""
    view: tuple[float, float]
    """The times in seconds of the video's cuts, or the clip's ends, before and after a stroke."""
    follows_pause: bool
    """Whether a cut in the video or a pause in play separates a stroke from the one before."""
    partner: int | None = None
    """Which of two doubles partners hit the ball: 0 or 1."""
    is_swapped: bool | None = None
    """Whether, by their clothes, the players who began at the near end are at the far one during a stroke."""
    swing: tuple[tuple[float, ...], ...] | None = None
    """(HANDS, KINDS) the log likelihood of the hitter's poses, for each hand and kind of stroke."""
    lift: tuple[float, float] | None = None
    """The lift coefficient of a shot's ball, positive for topspin, and its standard error."""

    @property
    def time(self) -> float:
        return self.row.time


@dataclass(frozen=True)
class Evidence:
    """A clip's candidate tennis strokes in order of time, from which its match is decoded."""

    strokes: tuple[Stroke, ...] = ()
    has_court: bool = False
    """Whether a clip shows a tennis court. Without one, its strokes are only grouped into rallies."""
    lines: Lines | None = None
    """Whether a clip is of singles or doubles, by the number of players with poses; None if it has no poses."""
    fps: float = 30.0

    def save(self, path: Path) -> None:
        path.write_bytes(TypeAdapter(Evidence).dump_json(self, exclude_defaults=True))

    @classmethod
    def load(cls, path: Path) -> Self:
        return TypeAdapter(cls).validate_json(path.read_bytes())
