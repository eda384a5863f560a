"""What a coach counts of one player's shots."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from rallyflow.shots.files import ShotRow

STROKES = ("serve", "forehand", "backhand", "volley", "smash")


@dataclass(frozen=True)
class Tally:
    """Of some shots. Those whose outcome cannot be told, or is too close to call, are in none of the three outcomes."""

    shots: int
    good: int
    """In, or volleyed by the opponent."""
    out: int
    net: int
    median_kmh: float | None
    top_kmh: float | None

    @property
    def errors(self) -> int:
        return self.out + self.net

    @property
    def uncalled(self) -> int:
        return self.shots - self.good - self.errors


def tally(shots: Sequence[ShotRow]) -> Tally:
    speeds = [shot.speed_kmh for shot in shots if shot.speed_kmh is not None]
    outcomes = [shot.outcome for shot in shots]
    return Tally(
        shots=len(shots),
        good=outcomes.count("in") + outcomes.count("volleyed"),
        out=outcomes.count("out"),
        net=outcomes.count("net"),
        median_kmh=median(speeds) if speeds else None,
        top_kmh=max(speeds, default=None),
    )


def by_stroke(shots: Sequence[ShotRow]) -> dict[str | None, Tally]:
    """For each stroke that was played, and under None for the shots whose stroke cannot be told."""
    groups = {stroke: [shot for shot in shots if shot.stroke == stroke] for stroke in (*STROKES, None)}
    return {stroke: tally(group) for stroke, group in groups.items() if group}


def first_serves(shots: Sequence[ShotRow]) -> list[ShotRow]:
    """Those among a clip's shots that count: a let is served again."""
    return [shot for shot in shots if shot.role == "first serve" and shot.outcome != "let"]
