"""Calibrate the camera on the court in single frames of a video: from the nearest known one, or by a search.

Pixels here are those of the picture at its `fit_size`, unless they are said to be the video's.
"""

from bisect import bisect_left, bisect_right, insort
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rallyflow.court import carry
from rallyflow.court.adjustment import BARREL, FOCAL, MOVE, TURN, UNKNOWNS, Belief
from rallyflow.court.calibration import rescaled, turned_round
from rallyflow.court.find import fit_size, is_court, search
from rallyflow.court.refine import Fit, refine
from rallyflow.geometry.camera import Camera
from rallyflow.video.timeline import Timeline

REACHES = (6.0, 3.0)
"""Pixels within which the court's lines are sought in each round of a fit that starts from another frame's camera."""
WIDE_REACHES = (20.0, 12.0, 6.0, 3.0)
"""Pixels within which the court's lines are sought in each round of a wider fit, where the narrow one failed."""
KEPT_SUPPORT = 0.85
"""The share of the last fit's visible court lines that the next must also find. With less it may have slipped."""
MIN_SUPPORT = 0.5
"""The least share of its lines that must be seen to keep tracking a known court, if nothing better is found."""
MIN_SEEN = 0.5
"""The least length of line that must be seen to keep tracking a known court, in picture diagonals."""
SEARCH_PAUSE_SHARE = 0.5
"""The pause before another slow search for the court, as a share of the time for which searches have failed."""
KEPT_VIEWS = 4
"""How many earlier shots' cameras are tried after a cut, before a search for the court. Broadcasts reuse a few."""
TURN_SD = 0.05
"""Standard deviation of a propagated camera's rotation in radians and log focal length: wide, so the lines decide."""
WALK_M = (0.002, 0.01)
"""Standard deviation in metres of a camera's move between two fits: on a tripod, and more for each pixel of motion."""
WALK_SPEED = 0.15
"""The most metres a second that a camera is expected to move between two fits: a fast pan is a turn, not a walk."""
BEND_SD = 0.1
"""Standard deviation of the change in barrel distortion, for each unit of the logarithm of a zoom."""
THUMBNAIL = (48, 27)
"""The width and height in pixels of the thumbnail by which two frames are found to show the same view."""
SAME_VIEW = 0.9
"""The correlation from which two frames' thumbnails show the same view of the court."""


@dataclass(frozen=True)
class Fix:
    """A camera that was calibrated on the court in one frame, with its uncertainty."""

    belief: Belief
    pixel_error: float
    support: float
    """The share of the court's lines that was seen; 0 for a camera that is only propagated or from typed corners."""
    thumbnail: np.ndarray

    @classmethod
    def of(cls, fit: Fit, thumbnail: np.ndarray) -> "Fix":
        return cls(fit.belief, fit.pixel_error(), fit.support, thumbnail)


class CourtTracker:
    """Calibrates the camera on the court in the frames that it is shown, in any order, and keeps each outcome."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.size = timeline, fit_size(timeline.width, timeline.height)
        self.pixel = timeline.width / self.size[0]
        """The size of one pixel of the scaled picture in which the court is fitted, in the video's pixels."""
        self.fixes: dict[int, Fix | None] = {}
        """By timeline row, the camera that was calibrated in that frame; None where no court was seen."""
        self._found: list[int] = []
        self._segment = np.cumsum(timeline.is_cut)
        self._views: dict[int, Fix] = {}
        """The latest known camera of each segment between cuts."""
        self._failed: dict[int, tuple[float, float]] = {}
        """By segment, the times in seconds of the first and the latest of the consecutive failed court searches."""

    def camera(self, row: int) -> Camera | None:
        """The calibrated camera of a timeline's row, in the video's pixels; None where no court was seen."""
        fix = self.fixes[row]
        return rescaled(fix.belief.camera, self.size, (self.timeline.width, self.timeline.height)) if fix else None

    def start(self, row: int, grey: np.ndarray, camera: Camera, pixel_error: float) -> None:
        """Start tracking the court from a given camera in one frame. Lines seen near its own correct it."""
        lens = Belief.any_camera(*self.size, is_cropped=True)
        camera = rescaled(camera, (self.timeline.width, self.timeline.height), self.size)
        fit = refine(grey, camera, lens, WIDE_REACHES)
        if fit and _shows_enough(fit, grey):
            self._keep(row, Fix.of(fit, _thumbnail(grey)))
        else:
            self._keep(row, Fix(replace(lens, camera=camera), pixel_error / self.pixel, 0.0, _thumbnail(grey)))

    def check(self, row: int, grey: np.ndarray, *, may_search: bool = True) -> None:
        """Calibrate the camera on the court's lines in the grey picture of one timeline row, and keep it."""
        thumbnail, source = _thumbnail(grey), self._nearest_fix(row)
        if source is None:
            fix = self._from_other_segments(grey, thumbnail) or (self._search(row, grey) if may_search else None)
        else:
            fix = self._from_fix(source, row, grey, thumbnail, may_search)
        self._keep(row, fix)

    def _keep(self, row: int, fix: Fix | None) -> None:
        self.fixes[row] = fix
        if fix:
            insort(self._found, row)
            self._views[self._segment[row]] = fix

    def _nearest_fix(self, row: int) -> int | None:
        around = self._found[max(bisect_left(self._found, row) - 1, 0) : bisect_right(self._found, row) + 1]
        rows = [other for other in around if self._segment[other] == self._segment[row]]
        return min(rows, key=lambda other: abs(other - row), default=None)

    def _from_fix(self, source: int, row: int, grey: np.ndarray, thumbnail: np.ndarray, may_search: bool) -> Fix | None:
        known = self.fixes[source]
        assert known is not None
        prior = self._predict(known, source, row)
        if not known.support:  # Typed corners whose lines are not seen. Only the timeline can follow them.
            return replace(known, belief=replace(known.belief, camera=prior.camera), thumbnail=thumbnail)
        fits = []
        for reaches in (REACHES, WIDE_REACHES):
            if (fit := refine(grey, prior.camera, prior, reaches)) and _shows_enough(fit, grey):
                if fit.support >= KEPT_SUPPORT * known.support:
                    return Fix.of(fit, thumbnail)
                fits.append(fit)
        is_same_view = _is_same_view(known.thumbnail, thumbnail)
        if may_search and not is_same_view and (found := self._search(row, grey)):
            return _facing_like(found, prior.camera)
        if fits:
            return replace(Fix.of(max(fits, key=lambda fit: fit.score), thumbnail), support=known.support)
        return replace(known, belief=replace(known.belief, camera=prior.camera)) if is_same_view else None

    def _predict(self, known: Fix, source: int, row: int) -> Belief:
        """The prior for the camera at `row`: the one calibrated at `source`, moved by the timeline's motion."""
        size = self.timeline.width, self.timeline.height
        camera = carry.carried(rescaled(known.belief.camera, self.size, size), self.timeline, source, row)
        camera = rescaled(camera, size, self.size)
        moved = carry.largest_shifts(self.timeline, source, [row])[0] / self.pixel
        sd = np.zeros(UNKNOWNS)
        sd[TURN] = sd[FOCAL] = TURN_SD
        sd[MOVE] = WALK_M[0] + min(WALK_M[1] * moved, WALK_SPEED * abs(np.subtract(*self.timeline.time[[row, source]])))
        sd[BARREL] = BEND_SD * np.log(camera.focal[0] / known.belief.camera.focal[0])
        information = known.belief.information
        return Belief(camera, np.linalg.solve(np.eye(UNKNOWNS) + information * sd**2, information))

    def _from_other_segments(self, grey: np.ndarray, thumbnail: np.ndarray) -> Fix | None:
        views = [view for view in self._views.values() if _is_same_view(view.thumbnail, thumbnail)]
        for view in reversed(views[-KEPT_VIEWS:]):
            if not view.support:
                return view
            fit = refine(grey, view.belief.camera, Belief.any_camera(*self.size, is_cropped=True), WIDE_REACHES)
            if fit and fit.support >= KEPT_SUPPORT * view.support and is_court(grey, fit):
                return Fix.of(fit, thumbnail)
        return None

    def _search(self, row: int, grey: np.ndarray) -> Fix | None:
        time, segment = float(self.timeline.time[row]), self._segment[row]
        first, latest = self._failed.get(segment, (time, time))
        if time - latest < SEARCH_PAUSE_SHARE * (latest - first):
            return None
        if fit := search(grey):
            self._failed.pop(segment, None)
            return Fix.of(fit, _thumbnail(grey))
        self._failed[segment] = first, time
        return None


def _shows_enough(fit: Fit, grey: np.ndarray) -> bool:
    return fit.support >= MIN_SUPPORT and fit.lengths()[0].sum() >= MIN_SEEN * np.hypot(*grey.shape)


def _facing_like(fix: Fix, before: Camera) -> Fix:
    """A calibrated camera with the court's ends named as before. From the side, a search may take either as near."""
    if fix.belief.camera.position[:2] @ before.position[:2] >= 0:
        return fix
    signs = np.ones(UNKNOWNS)
    signs[MOVE] = (-1, -1, 1)
    return replace(fix, belief=Belief(turned_round(fix.belief.camera), fix.belief.information * np.outer(signs, signs)))


def _thumbnail(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey[::4, ::4], THUMBNAIL, interpolation=cv2.INTER_AREA)


def _is_same_view(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0] >= SAME_VIEW)
