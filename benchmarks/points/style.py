"""All that Hawk-Eye's files do not say about a match and its filming."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Style:
    """How a replay is played and filmed. It is drawn anew each time, so that no constant is fitted to one guess."""

    fps: float
    noise: float
    """The standard deviation of the ball's detections, in pixels on each axis."""
    gap_frames: float
    """The mean length of a run of lost frames."""
    hidden_hits: float
    """The share of the hits around which the ball is hidden, as by the player."""
    strays: float
    """The share of the frames in play whose detection is something else."""
    has_lift: bool
    """Whether the ball flies under quadratic drag and lift, or under linear drag and a steady dip."""
    drag: float
    """The ball's drag coefficient."""
    pace: float | None
    """The share of its level speed that a ball keeps in a bounce. None times a rebound by its recorded apex."""
    toss_s: float
    """Seconds for which a serve's toss is seen."""
    dribbles: int
    """How often the server bounces the ball before a serve."""
    tail_s: float
    """Seconds for which a ball is followed after the contact that ends the play."""
    pause_s: float
    """The median seconds between two points."""
    second_serve_s: float
    """The median seconds between a fault and the next serve."""
    changeover_s: float
    """Seconds that a change of ends adds."""
    knocked_back: float
    """The share of the points before which a spare ball is hit to the server's end."""
    played_out: float
    """The share of the long and wide balls that are hit back though the point is over."""
    lets: float
    """The share of the points that have a let."""
    warm_up: bool
    """Whether a warm-up comes before the first point."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        """A random style."""
        pause = rng.choice([6.0, 10.0, 16.0, 22.0])
        return cls(
            fps=rng.choice([25.0, 30.0, 30.0, 50.0, 60.0]),
            noise=rng.choice([1.0, 1.0, 1.5, 2.0]),
            gap_frames=rng.choice([1.0, 3.0, 6.0]),
            hidden_hits=rng.choice([0.0, 0.1, 0.25]),
            strays=rng.choice([0.0, 0.01]),
            has_lift=rng.random() < 0.75,
            drag=rng.uniform(0.48, 0.62),
            pace=rng.choice([None, rng.uniform(0.6, 0.75)]),
            toss_s=rng.choice([0.0, 0.5, 0.9, 0.9]),
            dribbles=rng.choice([0, 3, 5]),
            tail_s=rng.choice([0.3, 0.6, 1.2, 3.0]),
            pause_s=pause,
            second_serve_s=pause * rng.uniform(0.35, 0.8),
            changeover_s=rng.choice([0.0, 20.0, 70.0]),
            knocked_back=0.3,
            played_out=rng.choice([0.0, 0.3]),
            lets=rng.choice([0.0, 0.02]),
            warm_up=rng.random() < 0.25,
        )
