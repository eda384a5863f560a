"""A coach's words for a shot: its direction, depth and spin. Sides are 1 at the far end and -1 at the near one."""

from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH, SERVICE_LINE

THIRD = HALF_WIDTH["singles"] / 3
"""A third of a service box's width in metres, which is also half of the middle third of the court."""
DEEP = (SERVICE_LINE + HALF_LENGTH) / 2
"""Metres from the net beyond which a ball is deep: nearer to the baseline than to the service line."""
MIN_LIFT = 0.08
"""The least lift coefficient at which a shot is labelled topspin or slice: about 800 rpm in a groundstroke."""
EASY_S = 0.85
"""The seconds that a player needs for a stroke without running. An error with less time is forced."""
EASY_S_PER_METRE = 0.07
"""The further seconds that a player needs for a stroke, for each metre that they have to run to the ball."""


def serve_direction(x: float, box: str, side: int) -> str:
    """A serve's direction, `T`, `body` or `wide`, by the third of the service box that it lands in or beside."""
    across = x * side * (1 if box == "deuce" else -1)
    return "T" if across < THIRD else "body" if across < 2 * THIRD else "wide"


def direction(hit_x: float, x: float) -> str:
    """A shot's direction: `middle` for the court's middle third, or else by whether it stays on the half it left."""
    return (
        "middle" if abs(x) < THIRD else "down the line" if x * hit_x > 0 and abs(hit_x) > THIRD / 2 else "cross-court"
    )


def depth(y: float) -> str:
    return "short" if abs(y) < SERVICE_LINE else "mid" if abs(y) < DEEP else "deep"


def spin(lift: float, sd: float) -> str | None:
    """A shot's spin, `topspin` or `slice`; None for a flat ball, or a lift within 1.5 standard errors of none."""
    return None if abs(lift) < max(MIN_LIFT, 1.5 * sd) else "topspin" if lift > 0 else "slice"


def is_forced(seconds: float, run: float) -> bool:
    """Whether an error is forced, by the seconds since the opponent's stroke and the metres run since one's own."""
    return seconds < EASY_S + EASY_S_PER_METRE * run
