"""Say when a track has too little ball in it to trust."""

from rallyflow.ball.track import BallTrack
from rallyflow.errors import warn


def check_coverage(track: BallTrack, min_coverage: float) -> None:
    if track.coverage < min_coverage:
        warn(
            f"The ball was found in only {track.coverage:.0%} of the frames, so events may be missing. That is normal "
            "if most of the clip is between points; otherwise the ball may be too small, faint or blurred."
        )
