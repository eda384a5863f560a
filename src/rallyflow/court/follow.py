"""Track the court through a video: by the camera's motion between frames, and by fitting its lines in a few.

A first pass checks the frames that are cheap to decode, and more where the camera moves. A second looks closer wherever
two checks disagree: the court came or went, or the timeline missed a movement.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rallyflow.court import carry
from rallyflow.court.adjustment import project
from rallyflow.court.calibration import camera_from_corners, to_ground
from rallyflow.court.cameras import TYPED_PIXEL_ERROR, CourtCameras
from rallyflow.court.corners import Corners
from rallyflow.court.markings import GRID, in_picture
from rallyflow.court.tracker import CourtTracker
from rallyflow.errors import warn
from rallyflow.geometry.camera import Camera
from rallyflow.progress import progress
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

PAUSE_S = 0.95
"""The least time in seconds between two frames in which the court's lines are fitted, in the first pass."""
KEY_PAUSE_S = 2.1
"""The most seconds that fitting the court waits for a key frame while the camera moves. Phones write one in 2 s."""
STILL_PAUSE_S = (4.0, 12.0)
"""Seconds between court fits for a still camera: the next key frame after the first, or any frame after the second."""
CLOSE_PAUSE_S = 0.25
"""Seconds between two frames in which the court's lines are fitted, in the second, closer pass."""
MOVED_PIXELS = 4.0
"""Pixels of camera motion, in the picture at its `fit_size`, after which the court's lines are fitted again."""
SWUNG_PIXELS = 80.0
"""Pixels of camera motion after which the court is fitted again at once, before drift puts its lines out of reach."""
DISAGREE_PIXELS = 3.0
"""Pixels between a fitted court and the previous one, propagated to it, beyond which frames between are fitted too."""
STILL_PIXELS = 0.5
"""Pixels that the court's lines must move in the picture before the corners that a user typed move with them."""
MISTYPED_PIXELS = 6.0
"""Pixels between the court lines that typed corners give and those in the picture, from which the user is warned."""
UNSEEN_ERROR = 2 / 720
"""The unmodelled error of a fitted court at each corner, as a share of the picture's shorter side. The ground is not
flat, and a ball's track lies about a pixel off the picture's lines throughout."""
MOSTLY_SEEN = 0.8
"""The share of a clip's frames that must show a court, or the user gets a warning."""


def follow_court(
    video: Video, timeline: Timeline, corners: Corners | None = None, typed_at: float = 0.0
) -> CourtCameras:
    """Each frame's camera in court coordinates. It warns if much of the clip shows no court.

    Typed `corners` are those of the frame nearest to `typed_at` seconds, and stand as typed. The lines only tell how
    they move.
    """
    tracker = CourtTracker(timeline)
    typed = corners and camera_from_corners(corners, timeline.width, timeline.height)
    anchor = int(np.abs(timeline.time - typed_at).argmin())
    if typed:
        [frame] = video.read(timeline, [anchor], deblock=False)
        tracker.start(anchor, frame.grey(tracker.size), typed, TYPED_PIXEL_ERROR * min(timeline.width, timeline.height))
    rows = [row for row in _first_checks(timeline, timeline.key_rows, tracker.pixel) if row not in tracker.fixes]
    for frame in progress(video.read(timeline, rows, deblock=False), "Finding the court", len(rows)):
        tracker.check(frame.index - timeline.first_frame, frame.grey(tracker.size))
    for frame in video.read(timeline, _closer_checks(tracker), deblock=False):
        tracker.check(frame.index - timeline.first_frame, frame.grey(tracker.size), may_search=False)
    fixes = {row: tracker.camera(row) for row in sorted(tracker.fixes)}
    errors = {row: fix.pixel_error * tracker.pixel for row, fix in tracker.fixes.items() if fix}
    if corners and typed:
        as_typed = _as_typed(fixes, anchor, corners, typed, tracker)
        error = float(np.hypot(errors[anchor], _check_typed(anchor, typed, tracker)))
        fixes, errors = fixes | as_typed, errors | dict.fromkeys(as_typed, error)
    cameras = _interpolate(fixes, errors, timeline)
    _warn_of_missing(cameras)
    return cameras


def _first_checks(timeline: Timeline, key_rows: np.ndarray, pixel: float) -> Iterator[int]:
    """The timeline's rows in which the first pass fits the court: each segment's ends, and others as they fall due."""
    is_key = np.isin(np.arange(len(timeline)), key_rows) | (not len(key_rows))
    for segment in timeline.segments():
        row, last = segment.start - timeline.first_frame, segment.stop - 1 - timeline.first_frame
        while row < last:
            yield row
            stop = min(int(timeline.time.searchsorted(timeline.time[row] + STILL_PAUSE_S[1])), last)
            later = np.arange(row + 1, max(stop, row + 1) + 1)
            waited = timeline.time[later] - timeline.time[row]
            moved = carry.largest_shifts(timeline, row, later) / pixel
            is_cheap = is_key[later]
            is_worth_waiting = (is_cheap & (waited >= PAUSE_S) & (waited <= KEY_PAUSE_S)).any() & ~is_cheap
            is_due = (moved > SWUNG_PIXELS) | ((moved > MOVED_PIXELS) & (waited >= PAUSE_S) & ~is_worth_waiting)
            is_due |= is_cheap & (waited >= STILL_PAUSE_S[0])
            row = int(later[is_due.argmax() if is_due.any() else -1])
        yield last


def _closer_checks(tracker: CourtTracker) -> Iterator[int]:
    """The timeline's rows in which the second pass fits the court: between fits that disagree, and where it failed."""
    timeline, rows = tracker.timeline, sorted(tracker.fixes)
    segment = np.cumsum(timeline.is_cut)
    has_court = {segment[row] for row in rows if tracker.fixes[row]}
    for before, after in pairwise(rows):
        if segment[before] != segment[after] or segment[before] not in has_court:
            continue
        first, last = tracker.camera(before), tracker.camera(after)
        if first is None:
            yield before
        if first and last:
            agree = _distance(carry.carried(first, timeline, before, after), last, timeline) < (
                DISAGREE_PIXELS * tracker.pixel
            )
        else:
            agree = first is last
        if not agree:
            step = max(round(CLOSE_PAUSE_S * timeline.fps), 1)
            yield from range(before + step, after, step)


def _distance(one: Camera, other: Camera, timeline: Timeline) -> float:
    """The mean distance in pixels between two cameras' projections of the part of the court that the first shows."""
    pixels = project(one, GRID)
    shown = in_picture(pixels, (timeline.width, timeline.height))
    gaps = np.linalg.norm(project(other, GRID[shown]) - pixels[shown], axis=1)
    return float(np.nan_to_num(gaps, nan=np.inf).mean()) if shown.any() else np.inf


def _as_typed(
    fixes: dict[int, Camera | None], anchor: int, corners: Corners, typed: Camera, tracker: CourtTracker
) -> dict[int, Camera]:
    """By timeline row, the camera of the user's typed court corners, moved with the lines from the row `anchor`."""
    timeline, first = tracker.timeline, fixes[anchor]
    assert first is not None
    marks = np.pad(to_ground(first, corners), ((0, 0), (0, 1)))
    segment = np.cumsum(timeline.is_cut)
    cameras = {}
    for row, camera in fixes.items():
        if camera and _distance(first, camera, timeline) < STILL_PIXELS * tracker.pixel:
            cameras[row] = typed
        elif camera and segment[row] == segment[anchor] and np.isfinite(moved := camera.project(marks)).all():
            cameras[row] = camera_from_corners(moved, timeline.width, timeline.height)
    return cameras


def _check_typed(anchor: int, typed: Camera, tracker: CourtTracker) -> float:
    """The distance in pixels from the court lines of typed corners to those seen, or 0. A large one gets a warning."""
    gap = _distance(tracker.camera(anchor) or typed, typed, tracker.timeline)
    if np.isfinite(gap) and gap > MISTYPED_PIXELS * tracker.pixel:
        warn(
            f"The typed corners put the court's lines about {gap:.0f} pixels from where they are seen. Check them in "
            "the picture of the court, or empty the court cell to have them found."
        )
    return gap if np.isfinite(gap) else 0.0


def _interpolate(fixes: dict[int, Camera | None], errors: dict[int, float], timeline: Timeline) -> CourtCameras:
    """Each frame's court camera, propagated from the fitted frames: half-way, towards one that showed no court."""
    cameras = CourtCameras.unseen(len(timeline), timeline.width, timeline.height, timeline.first_frame)
    unseen = UNSEEN_ERROR * min(timeline.width, timeline.height)
    for (before, first), (after, last) in pairwise([*fixes.items(), (len(timeline), None)]):
        if after == len(timeline) or timeline.is_cut[after]:
            last = None
        middle = (before + after + 1) // 2
        if first:
            rows, source = range(before, after if last else middle), before
            carry.fill(cameras, timeline, rows, source, first, last)
        elif last and middle < after:
            rows, source = range(middle, after), after
            carry.fill(cameras, timeline, rows, source, last)
        else:
            continue
        cameras.pixel_error[rows] = carry.carried_errors(timeline, source, rows, np.hypot(errors[source], unseen))
    return cameras


def _warn_of_missing(cameras: CourtCameras) -> None:
    if not cameras.seen.any():
        warn(
            "No court was found, so nothing is given in metres. If the video shows one, type its corners into the "
            "court column of clips.tsv. If it does not, write none there."
        )
    elif cameras.seen.mean() < MOSTLY_SEEN:
        warn(
            f"The court is seen in only {cameras.seen.mean():.0%} of the frames. In the others, such as close-ups, "
            "nothing is given in metres."
        )
