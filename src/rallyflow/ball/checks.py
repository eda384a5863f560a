"""Whether a track fits its clip, and has enough ball in it to trust."""

import math

from rallyflow.ball.track import BallTrack
from rallyflow.errors import InputError, warn

SAME_RATE = 0.01
"""As a fraction. A mean rate depends a little on the stretch that it is measured over."""


def cut_track(track: BallTrack, start: float, end: float | None) -> BallTrack:
    cut = track.between(start, end)
    if not len(cut):
        raise InputError(
            f"the track runs from {track.time[0]:.2f} s to {track.time[-1]:.2f} s, "
            "with no frame between start and end. Mend them."
        )
    return cut


def check_frame(track: BallTrack, fps: float | None, width: int | None, height: int | None) -> None:
    """Against what the clip's video or its row says, if anything."""
    same_size = (width or track.width, height or track.height) == (track.width, track.height)
    if not (same_size and math.isclose(fps or track.fps, track.fps, rel_tol=SAME_RATE)):
        warn(
            f"The track states {track.width}x{track.height} at {track.fps:.4g} fps, and the clip's video or row says "
            "otherwise. The track's own values were used: check that it belongs to this clip."
        )


def check_coverage(track: BallTrack, min_coverage: float) -> None:
    if track.coverage < min_coverage:
        warn(
            f"The ball was found in only {track.coverage:.0%} of the frames, so events may be missing. That is normal "
            "if most of the clip is between points; otherwise the ball may be too small, faint or blurred."
        )
