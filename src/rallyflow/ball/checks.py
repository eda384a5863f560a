"""Fit a ball track or detections to their clip's span and video, and warn of a mismatch or of low coverage."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rallyflow.ball.track import BallTrack, Detections
from rallyflow.errors import InputError, warn
from rallyflow.video.timeline import SAME_SHAPE, Timeline, with_margins

Positions = TypeVar("Positions", BallTrack, Detections)

SAME_RATE = 0.01
"""The relative tolerance within which two frame rates are the same. A mean rate depends a little on its stretch."""
RATE_WINDOW = 10
"""Frames over which a video's instantaneous frame rate is measured, which evens out timestamps in milliseconds."""
END_FRAMES = 2
"""Frames by which a timeline must stop short of the requested end to count as having reached the video's end."""
BETWEEN_POINTS_S = 5.0
"""Seconds with no ball from which a gap in the ball's track is taken for the time between points."""
MIN_PLAY_S = 3.0
"""The least seconds with a ball for the long gaps in a clip's track to count as pauses between points."""
MIN_PLAY_SHARE = 0.1
"""The least share of frames with a ball for a track's long gaps to count as pauses. A match has 15 to 30%."""


def track_of_clip(whole: BallTrack, start: float, end: float | None, min_coverage: float) -> BallTrack:
    """A ball track from `start` to `end` seconds with its margins, checked, and rounded as `ball.csv` is.

    A flight that is cut short looks like a contact, or hides one, so the decoders read on into the margins.
    """
    check_coverage(cut_track(whole, start, end), min_coverage)
    track = whole.between(*with_margins(start, end))
    return replace(track, time=track.time.round(6), xy=track.xy.round(2))


def cut_track(track: BallTrack, start: float, end: float | None) -> BallTrack:
    """The part of a ball track from `start` to `end` seconds. A span with no frames is refused."""
    cut = track.between(start, end)
    if not len(cut):
        raise InputError(
            f"the track runs from {track.time[0]:.2f} s to {track.time[-1]:.2f} s, "
            "with no frame between start and end. Mend them."
        )
    return cut


def at_life_pace(found: Positions, slow_motion: float, video_fps: float | None) -> Positions:
    """A slow-motion ball track or detections, rescaled to real-time seconds unless the video's rate shows they are."""
    if video_fps and not math.isclose(found.fps * slow_motion, video_fps, rel_tol=SAME_RATE):
        return found
    return replace(found, time=found.time / slow_motion, fps=found.fps * slow_motion)


def track_on_timeline(track: BallTrack, timeline: Timeline, end: float | None) -> BallTrack:
    """A ball track cut to the timeline's frames, with the video's own times and cuts. `end` is the span's, in seconds.

    A track at a rate that the video never has counts other frames, and is resampled to the video's.
    """
    track = _at_size_of(timeline, track)
    if not has_rate(timeline, track.fps):
        return _resampled(track, timeline)
    rows = track.frames - timeline.first_frame
    is_inside = (rows >= 0) & (rows < len(timeline))
    if not is_inside.any():
        raise InputError(
            f"the track has frames {track.frames[0]} to {track.frames[-1]}, and the video's span has "
            f"{timeline.frames[0]} to {timeline.frames[-1]}. Check that they belong together, and mend start and end."
        )
    _warn_of_frames_past_the_end(track.frames[np.isfinite(track.xy[:, 0])], timeline, end)
    first, last = track.frames[is_inside][[0, -1]].tolist()
    return replace(
        track,
        time=timeline.time[rows[is_inside]],
        xy=track.xy[is_inside],
        detected=track.detected[is_inside],
        fps=timeline.fps,
        first_frame=first,
        cuts=tuple(cut for cut in sorted({*track.cuts, *timeline.cuts}) if first < cut <= last),
    )


def detections_on_timeline(detections: Detections, timeline: Timeline, end: float | None) -> Detections:
    """Ball detections cut to the timeline's frames, with the video's own size, times, duplicate frames and cuts.

    Detections at a rate that the video never has keep their frames, so that their track can be resampled.
    """
    if detections.streak is not None:
        scale = timeline.scale_from(detections.width, detections.height)
        detections = replace(detections, streak=detections.streak * scale)
    detections = _at_size_of(timeline, detections)
    if not has_rate(timeline, detections.fps):
        return detections
    _warn_of_frames_past_the_end(detections.frame, timeline, end)
    is_inside = np.isin(detections.frame, timeline.frames)
    return replace(
        detections,
        frame=detections.frame[is_inside],
        xy=detections.xy[is_inside],
        score=detections.score[is_inside],
        streak=None if detections.streak is None else detections.streak[is_inside],
        time=timeline.time,
        fps=timeline.fps,
        first_frame=timeline.first_frame,
        cuts=tuple(sorted({*detections.cuts, *timeline.cuts})),
        copies=timeline.copies,
    )


def has_rate(timeline: Timeline, fps: float) -> bool:
    """Whether the video has this frame rate, at some time or on average. A phone video's track may state either."""
    rates = np.append(RATE_WINDOW / (timeline.time[RATE_WINDOW:] - timeline.time[:-RATE_WINDOW]), timeline.fps)
    return bool((1 - SAME_RATE) * rates.min() <= fps <= (1 + SAME_RATE) * rates.max())


def check_frame(track: BallTrack, fps: float | None, width: int | None, height: int | None) -> None:
    """Warn if a ball track's frame rate or frame size differs from that of its row in clips.tsv."""
    same_size = (width or track.width, height or track.height) == (track.width, track.height)
    if not (same_size and math.isclose(fps or track.fps, track.fps, rel_tol=SAME_RATE)):
        warn(
            f"The track states {track.width}x{track.height} at {track.fps:.4g} fps, and its row says otherwise. "
            "The track's own values were used: check that it belongs to this clip."
        )


def check_shape(found: Positions, width: int, height: int) -> None:
    """Refuse a ball track or detections that state another aspect ratio than their video's `width` and `height`."""
    if abs(found.width * height - found.height * width) > SAME_SHAPE * found.width * height:
        raise InputError(
            f"the ball's positions are for {found.width}x{found.height}, and the video is {width}x{height}, so they "
            "may be of a stretched, cropped or padded copy. Give them in the video's pixels and with its size, or "
            "empty the video cell."
        )


def check_one_camera(track: BallTrack) -> None:
    """Warn if a track with typed corners and no video has cuts, after which the camera may be another."""
    if track.cuts:
        warn(
            "The track has cuts, and with no video its corners are taken to hold across them. If the camera changes, "
            "name the video, or give each camera's stretch a row with its own start, end and court."
        )


def check_coverage(track: BallTrack, min_coverage: float) -> None:
    """Warn if under `min_coverage` of a track's frames have a ball, the pauses between points aside."""
    rows = np.flatnonzero(np.isfinite(track.xy[:, 0]))
    gaps = np.diff(rows, prepend=-1, append=len(track)) - 1
    has_play = len(rows) >= MIN_PLAY_S * track.fps and track.coverage >= MIN_PLAY_SHARE
    paused = gaps[gaps > BETWEEN_POINTS_S * track.fps].sum() if has_play else 0
    if len(rows) < min_coverage * (len(track) - paused):
        warn(
            f"The ball was found in only {track.coverage:.0%} of the frames, so events may be missing. Unless most of "
            "the clip is between points, the ball may be too small, faint or blurred."
        )


def _at_size_of(timeline: Timeline, found: Positions) -> Positions:
    """A track or detections of a resized copy of the video, in the video's own pixels, as the court and players are."""
    check_shape(found, timeline.width, timeline.height)
    if (scale := timeline.scale_from(found.width, found.height)) == 1:
        return found
    size = f"{timeline.width}x{timeline.height}"
    warn(f"The ball's positions are for {found.width}x{found.height}, and were scaled to the video's {size}.")
    return replace(found, xy=found.xy * scale, width=timeline.width, height=timeline.height)


def _resampled(track: BallTrack, timeline: Timeline) -> BallTrack:
    """A ball track of another frame rate, interpolated at the video's frames, as the court and players have those."""
    span = timeline.between(track.time[0] - 0.5 / track.fps, track.time[-1] + 0.5 / track.fps)
    if not len(span):
        raise InputError(
            f"the track runs from {track.time[0]:.2f} to {track.time[-1]:.2f} s at {track.fps:.4g} fps, outside the "
            "video's span. Check that they belong together, and mend start and end."
        )
    warn(
        f"The ball's positions are for {track.fps:.4g} fps, and were resampled to the video's {timeline.fps:.4g}. "
        "If they count the video's own frames, remove their fps and times."
    )
    rows = np.interp(span.time, track.time, np.arange(len(track))).round(2)  # Rounded, so that equal times are one row.
    before, after = np.floor(rows).astype(int), np.ceil(rows).astype(int)
    xy = track.xy[before] + (rows - before)[:, None] * (track.xy[after] - track.xy[before])
    segments = np.searchsorted(sorted(track.cuts), track.frames, side="right")
    xy[segments[before] != segments[after]] = np.nan
    cuts = {*span.cuts, *span.frames[1:][np.diff(segments[after]) > 0].tolist()}
    detected = track.detected[before] & track.detected[after] & np.isfinite(xy[:, 0])
    return BallTrack(span.time, xy, detected, span.fps, span.width, span.height, span.first_frame, tuple(sorted(cuts)))


def _warn_of_frames_past_the_end(frames: np.ndarray, timeline: Timeline, end: float | None) -> None:
    ends_with_video = end is None or timeline.time[-1] + END_FRAMES / timeline.fps < end
    last = timeline.frames[-1]
    if ends_with_video and (count := np.count_nonzero(frames > last)):
        warn(
            f"{count} of the ball's positions lie past the video's last frame, {last}, and are not used. "
            "Check that they are of this video, and that their frames count from 0."
        )
